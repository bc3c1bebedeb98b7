//! A hot loop under many layers of inlined calls.
//!
//!     rustc -O -g inlined.rs && ./inlined MILLIONS_OF_ROUNDS

use std::hint::black_box;

mod layers {
    #[inline(always)]
    fn innermost(x: u64) -> u64 {
        (x ^ (x >> 7)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[inline(always)]
    pub fn middle(x: u64) -> u64 {
        innermost(innermost(x) ^ 1)
    }
}

trait Work {
    fn work(&self) -> u64;
}

struct Rounds(u64);

impl Work for Rounds {
    #[inline(never)]
    fn work(&self) -> u64 {
        (0..self.0).map(|round| round | 1).fold(1, |x, round| layers::middle(x ^ round))
    }
}

fn main() {
    let millions: u64 = std::env::args().nth(1).and_then(|text| text.parse().ok()).unwrap_or(50);
    black_box(black_box(Rounds(millions * 1_000_000)).work());
}
