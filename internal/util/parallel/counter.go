package parallel

import (
	"fmt"
	"sync"
)

// Counter returns a function to call when one of total items is done. It gives report, which may be
// nil, the format with both numbers in it. No two reports overlap.
func Counter(total int, format string, report func(message string)) func() {
	var mu sync.Mutex
	done := 0
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		if report != nil {
			report(fmt.Sprintf(format, done, total))
		}
	}
}
