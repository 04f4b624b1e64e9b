package corefile

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/marked"
)

// maxLines ends imports that multiply each other. It is ten times what a Corefile of 10,000 zones has.
const maxLines = 600_000

// File is one of the files that CoreDNS reads.
type File struct {
	// Path is absolute and has forward slashes. Name stands for the file in messages.
	Path, Name string
	Text       string
	// IsLocal is set where Name is also the path of a file on this machine.
	IsLocal bool
}

// Disk is the files that CoreDNS sees, as far as dnsctl sees them too.
type Disk interface {
	// Glob returns the paths that match an absolute pattern, in order.
	Glob(pattern string) ([]string, error)
	Read(path string) (File, error)
	// Sees reports whether Glob finds all that CoreDNS does in a directory, which may be a pattern.
	Sees(dir string) bool
}

// Config is a Corefile as CoreDNS runs it: each import is replaced by its snippet or its files.
type Config struct {
	Outline
	// Files are the Corefile, and then what it imports.
	Files []File
	// Patterns are those of all imports of files, made absolute.
	Patterns []string
	// Unread are the imports for which CoreDNS may find files that the disk lacks.
	Unread []Plugin
}

// Load reads a Corefile and what it imports. An import that matches no file on the disk adds nothing.
func Load(main File, disk Disk) (Config, error) {
	l := loader{disk: disk, snippets: map[string][]line{}, open: map[string]bool{}}
	if err := l.addFile(main); err != nil {
		return Config{}, err
	}
	var err error
	l.config.Outline, err = readOutline(l.lines)
	return l.config, err
}

// Absolute returns the path that a file's name stands for in the directory.
func Absolute(dir, name string) string {
	if path.IsAbs(name) || filepath.IsAbs(name) {
		return path.Clean(filepath.ToSlash(name))
	}
	return path.Join(dir, name)
}

type loader struct {
	disk     Disk
	config   Config
	lines    []line
	snippets map[string][]line
	// open holds the files and snippets that are being imported, so that a circle ends.
	open  map[string]bool
	steps int
}

func (l *loader) addFile(file File) error {
	lines, err := linesOf(file)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	if !slices.ContainsFunc(l.config.Files, func(known File) bool { return known.Path == file.Path }) {
		l.config.Files = append(l.config.Files, file)
	}
	return l.add(file.Path, lines)
}

// add takes in the lines of one file or snippet.
func (l *loader) add(source string, lines []line) error {
	if l.open[source] {
		return nil
	}
	l.open[source] = true
	defer delete(l.open, source)

	for ; len(lines) > 0; lines = lines[1:] {
		if l.steps++; l.steps > maxLines {
			return fmt.Errorf("%s: with its imports the Corefile has more than %d lines", lines[0].Place, maxLines)
		}
		if end := snippetEnd(lines); end > 0 {
			l.snippets[lines[0].words[0]], lines = lines[2:end], lines[end:]
		} else if words := lines[0].words; words[0] != "import" || len(words) != 2 {
			l.lines = append(l.lines, lines[0])
		} else if err := l.addImport(lines[0]); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) addImport(at line) error {
	name := "(" + at.words[1] + ")"
	if snippet, defined := l.snippets[name]; defined {
		return l.add(name, snippet)
	}
	pattern := Absolute(at.dir, at.words[1])
	l.config.Patterns = append(l.config.Patterns, pattern)
	paths, err := l.disk.Glob(pattern)
	if err != nil {
		return fmt.Errorf("%s: import %s: %w", at.Place, at.words[1], err)
	}
	// A pattern may well match nothing, but CoreDNS does not start without a file that it imports by name.
	isEmpty := strings.ContainsAny(at.words[1], "*?[") && l.disk.Sees(path.Dir(pattern))
	if HasVariable(at.words[1]) || len(paths) == 0 && !isEmpty {
		l.config.Unread = append(l.config.Unread, Plugin{Place: at.Place, Name: "import", Arguments: at.words[1:]})
	}
	for _, match := range paths {
		file, err := l.disk.Read(match)
		if err != nil {
			return fmt.Errorf("%s: import %s: %w", at.Place, at.words[1], err)
		}
		if err := l.addFile(file); err != nil {
			return err
		}
	}
	return nil
}

func isSnippetName(word string) bool {
	return strings.HasPrefix(word, "(") && strings.HasSuffix(word, ")")
}

// snippetEnd returns the index of the closing brace if the lines start with a snippet, or else 0.
func snippetEnd(lines []line) int {
	first := lines[0].words
	isName := len(first) == 1 && isSnippetName(first[0])
	if !isName || len(lines) < 2 || lines[1].words[0] != "{" {
		return 0
	}
	depth := 0
	for i, l := range lines {
		switch l.words[0] {
		case "{":
			depth++
		case "}":
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return 0
}

// linesOf returns a file's lines, each knowing where it stands.
func linesOf(file File) ([]line, error) {
	text, err := marked.Parse(file.Text, "#")
	if err != nil {
		return nil, err
	}
	labels := map[int]string{}
	number, offset := 1, 0
	for _, block := range text.Blocks {
		number += strings.Count(file.Text[offset:block.Start], "\n")
		for range strings.Count(file.Text[block.Start:block.End], "\n") {
			labels[number] = block.Label
			number++
		}
		offset = block.End
	}
	lines, dir := tokenLines(file.Text), path.Dir(file.Path)
	for i := range lines {
		lines[i].File, lines[i].dir, lines[i].label = file.Name, dir, labels[lines[i].Line]
	}
	return lines, nil
}
