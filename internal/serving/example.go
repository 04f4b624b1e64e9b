package serving

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// labelCharacters are in the order in which they are tried, so that an example reads well.
const labelCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_"

// example returns a short name in the zone that the pattern matches, or "" if there is none. With
// reaching, the match must take in some of the zone's own name. That tells a pattern that is about
// the zone from one such as (.*)\.example\.net, which also matches a.example.net.ZONE.
//
// It walks the pattern's automaton and the names of the zone in step, shortest name first.
func example(pattern *regexp.Regexp, zone string, reaching bool) string {
	parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return ""
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return ""
	}
	s := search{program: program, suffix: zone + ".", seen: map[position]bool{}}
	s.add(position{instruction: notStarted, previous: -1}, "")
	for ; len(s.queue) > 0; s.queue = s.queue[1:] {
		at := s.queue[0]
		if at.instruction == notStarted || program.Inst[at.instruction].Op != syntax.InstMatch {
			s.advance(at)
			continue
		}
		name := s.completed(at)
		if (at.inSuffix > 0 || !reaching) && pattern.MatchString(name) {
			return strings.TrimSuffix(name, ".")
		}
	}
	return ""
}

// notStarted is the instruction of a match that begins further on in the name.
const notStarted = -1

// position is how far the pattern and the name have come.
type position struct {
	instruction int
	// inSuffix counts the characters of the zone's name that have been read.
	inSuffix int
	// previous stands for the last character: -1 for none, a dot, or a letter for any other.
	previous rune
}

type step struct {
	position
	name string
}

type search struct {
	program *syntax.Prog
	suffix  string
	seen    map[position]bool
	queue   []step
}

func (s *search) add(at position, name string) {
	if !s.seen[at] {
		s.seen[at] = true
		s.queue = append(s.queue, step{at, name})
	}
}

// advance queues each position that is one instruction or one character further.
func (s *search) advance(at step) {
	jump := func(instruction int) { s.add(position{instruction, at.inSuffix, at.previous}, at.name) }
	if at.instruction == notStarted {
		jump(s.program.Start)
		s.read(at, notStarted, func(rune) bool { return true })
		return
	}
	switch inst := &s.program.Inst[at.instruction]; inst.Op {
	case syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		jump(int(inst.Out))
		jump(int(inst.Arg))
	case syntax.InstCapture, syntax.InstNop:
		jump(int(inst.Out))
	case syntax.InstEmptyWidth:
		needs := syntax.EmptyOp(inst.Arg)
		missesStart := needs&(syntax.EmptyBeginText|syntax.EmptyBeginLine) != 0 && at.previous != -1
		missesEnd := needs&(syntax.EmptyEndText|syntax.EmptyEndLine) != 0 && at.inSuffix < len(s.suffix)
		if !missesStart && !missesEnd {
			jump(int(inst.Out))
		}
	default:
		s.read(at, int(inst.Out), inst.MatchRune)
	}
}

// read queues each character that may come next in a name of the zone, and that is accepted.
func (s *search) read(at step, next int, accepts func(rune) bool) {
	try := func(character rune, inSuffix int, previous rune) {
		if accepts(character) {
			s.add(position{next, inSuffix, previous}, at.name+string(character))
		}
	}
	inLabel := at.inSuffix == 0 && at.previous == 'a'
	if !inLabel && at.inSuffix < len(s.suffix) {
		try(rune(s.suffix[at.inSuffix]), at.inSuffix+1, 'a')
	}
	if inLabel {
		try('.', 0, '.')
	}
	if at.inSuffix == 0 {
		for _, character := range labelCharacters {
			try(character, 0, 'a')
		}
	}
}

// completed returns the shortest name of the zone that starts as this one does.
func (s *search) completed(at step) string {
	if at.inSuffix == 0 && at.previous == 'a' {
		return at.name + "." + s.suffix
	}
	return at.name + s.suffix[at.inSuffix:]
}
