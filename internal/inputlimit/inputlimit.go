// Package inputlimit has the limits of one run's input, which hold for files and state stores together.
package inputlimit

import "fmt"

// The limits.
const (
	Bytes    = 32 << 20
	Clusters = 10_000
	// Entries are YAML's keys, list items and comments that are in memory together.
	Entries = 2_000_000
)

// The errors for input that is past them.
var (
	ErrBytes    = fmt.Errorf("the input is larger than the limit of %d MiB", Bytes>>20)
	ErrEntries  = fmt.Errorf("more than the limit of %d keys, list items and comments in one run", Entries)
	ErrClusters = fmt.Errorf("more than the limit of %d clusters in one run", Clusters)
)
