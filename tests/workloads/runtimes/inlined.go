// Spends its time in an inlined call, and then on the system stack, where large objects are made.
package main

var sink int
var kept []byte

func inner(i int) {
	sink += i * sink
}

//go:noinline
func outer() {
	for i := 0; i < 100_000_000; i++ {
		inner(i)
	}
}

//go:noinline
func allocate() {
	for i := 0; i < 50_000; i++ {
		kept = make([]byte, 33<<10)
	}
}

func main() {
	outer()
	allocate()
}
