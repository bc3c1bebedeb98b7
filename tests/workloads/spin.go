// Counts for about a tenth of a second.
package main

var sink int

//go:noinline
func spin() {
	for i := 0; i < 100_000_000; i++ {
		sink += i
	}
}

func main() {
	spin()
}
