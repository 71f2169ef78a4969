// Goroutines, channels, maps, sorting, JSON and garbage collection.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"sort"
	"time"
)

type record struct {
	ID   int
	Name string
}

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func round() int {
	records := make([]record, 20000)
	for i := range records {
		records[i] = record{i * 7919 % len(records), fmt.Sprint("item-", i)}
	}
	text, _ := json.Marshal(records)
	if err := json.Unmarshal(text, &records); err != nil {
		panic(err)
	}
	sort.Slice(records, func(a, b int) bool { return records[a].ID < records[b].ID })
	byName := map[string]record{}
	for _, r := range records {
		byName[r.Name] = r
	}
	return fibonacci(28 + len(byName)%2)
}

func main() {
	length, _ := time.ParseDuration(os.Args[1] + "s")
	results := make(chan int)
	for start := time.Now(); time.Since(start) < length; {
		for i := 0; i < 4; i++ {
			go func() { results <- round() }()
		}
		for i := 0; i < 4; i++ {
			<-results
		}
	}
}
