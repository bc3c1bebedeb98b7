// Hot functions with each kind of C++ name.
//
//   c++ -O2 -g shapes.cpp -o shapes
#include "burn.h"

#define HOT __attribute__((noipa))
#define SPIN for (volatile int i = 0; i < 100000; i = i + 1)

namespace shapes {
template <typename T, unsigned N> struct Box {
	HOT Box() { SPIN; }
	HOT T area(T scale) const & { SPIN; return scale; }
	HOT void operator+=(int) { SPIN; }
};
} // namespace shapes

namespace {
template <typename F> HOT int call(F function) { SPIN; function(); return 0; }
} // namespace

int main()
{
	BURN({
		(shapes::Box<double, 4>() += 1);
		(shapes::Box<double, 4>().area(2));
		call([]() HOT { SPIN; });
	});
}
