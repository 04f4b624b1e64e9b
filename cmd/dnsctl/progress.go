package main

import (
	"fmt"
	"sync"
	"time"
)

// progress is one line that is rewritten on a terminal. Elsewhere each new message is a line.
type progress struct {
	log   *stream
	start time.Time
	last  string

	mu          sync.Mutex
	phase       string
	done, total int
}

func (a *app) newProgress() *progress { return &progress{log: a.log, start: time.Now()} }

func (p *progress) show(message string) {
	switch elapsed := time.Since(p.start).Round(time.Second); {
	case p.log.terminal:
		// Wrapping is off meanwhile, since a wrapped line cannot be rewritten.
		p.log.print(fmt.Sprintf("\r\x1b[K\x1b[?7l[%v] %s\x1b[?7h", elapsed, escape(message)))
	case message != p.last:
		p.log.linef("[%v] %s", elapsed, message)
	}
	p.last = message
}

// showOnTerminal is for messages that are too many for a log.
func (p *progress) showOnTerminal(message string) {
	if p.log.terminal {
		p.show(message)
	}
}

func (p *progress) clear() {
	if p.log.terminal && p.last != "" {
		p.log.print("\r\x1b[K")
	}
}

// begin starts a count of clusters, which only a terminal shows.
func (p *progress) begin(phase string, total int) { p.phase, p.done, p.total = phase, 0, total }

func (p *progress) tick(cluster string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	if p.total > 1 {
		p.showOnTerminal(fmt.Sprintf("%s %d of %d: %s", p.phase, p.done, p.total, cluster))
	}
}
