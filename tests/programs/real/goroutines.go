// Each of two goroutines calls work once. It multiplies n + 40 + 3 times, and on the way its stack
// is moved, it gives way to the other, and it recovers from a panic. With a large n it is preempted.
package main

import (
	"os"
	"runtime"
	"strconv"
)

//go:noinline
func descend(levels int, x float64) float64 {
	var room [512]byte
	room[levels] = 1
	if levels > 1 {
		x = descend(levels-int(room[levels]), x)
	}
	return x * 1.5
}

//go:noinline
func stumble() {
	defer func() { recover() }()
	panic("on purpose")
}

//go:noinline
func multiply(n int, x float64) float64 {
	for i := 0; i < n; i++ {
		x *= 1.0000001
	}
	return x
}

//go:noinline
func work(n int) float64 {
	x := multiply(n, descend(40, 1))
	runtime.Gosched()
	stumble()
	return multiply(3, x)
}

func main() {
	n, _ := strconv.Atoi(os.Args[1])
	results := make(chan float64)
	go func() { results <- work(n) }()
	mine := work(n)
	if multiply(5, mine) != multiply(5, <-results) {
		os.Exit(1)
	}
}
