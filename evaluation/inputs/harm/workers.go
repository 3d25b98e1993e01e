// Goroutines that make garbage, so that the scheduler preempts them with signals.
package main

// With cgo the program is linked dynamically, and so can be counted.

// static int twice(int x) { return 2 * x; }
import "C"

import (
	"fmt"
	"sort"
)

func main() {
	results := make(chan int)
	for worker := 0; worker < 8; worker++ {
		go func(x int) {
			for pass := 0; pass < 6; pass++ {
				var values []int
				for i := 0; i < 100000; i++ {
					x = (x*75 + 74) % 65537
					values = append(values, x)
				}
				sort.Ints(values)
				x += int(C.twice(C.int(values[500])))
			}
			results <- x
		}(worker)
	}
	total := 0
	for worker := 0; worker < 8; worker++ {
		total += <-results
	}
	fmt.Println(total)
}
