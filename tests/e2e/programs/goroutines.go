// Spins in an inlined function under main, and under a goroutine, three to one.
// With an argument it keeps the garbage collector busy instead.
package main

import (
	"os"
	"runtime"
)

var sink int

func inlined(i int) {
	for j := 0; j < 1000; j++ { // FIRST LINE OF THE LOOP
		sink += i ^ j
	}
}

//go:noinline
func spin(rounds int) {
	for i := 0; i < rounds; i++ {
		inlined(i) // LINE OF THE CALL
	}
}

//go:noinline
func worker(done chan bool) {
	spin(100000)
	done <- true
}

func collect() {
	live := make([]*int, 1000000)
	for i := range live {
		live[i] = new(int)
	}
	for i := 0; i < 60; i++ {
		runtime.GC()
	}
	runtime.KeepAlive(live)
}

func main() {
	if len(os.Args) > 1 {
		collect()
		return
	}
	done := make(chan bool)
	go worker(done)
	<-done
	spin(300000)
}
