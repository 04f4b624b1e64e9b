package testenv

import "runtime"

// Allocated returns how many bytes the work allocates. No other test may run meanwhile.
func Allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}
