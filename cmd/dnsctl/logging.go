package main

import (
	"context"
	"flag"
	"log/slog"
	"runtime"
	"slices"
	"strings"

	"github.com/golang/glog"
	"github.com/spf13/pflag"
)

// addLogFlags adds glog's -v and --vmodule, and sends the library's log to glog.
func addLogFlags(flags *pflag.FlagSet) {
	// glog writes to temporary files unless told otherwise.
	_ = flag.Set("logtostderr", "true")
	flags.AddGoFlag(flag.Lookup("v"))
	flags.AddGoFlag(flag.Lookup("vmodule"))
	flags.Lookup("v").Usage = "log `level`: 1 shows retries, 2 every request"
	flags.Lookup("vmodule").Hidden = true
	slog.SetDefault(slog.New(glogHandler{}))
}

// glogHandler passes slog's records on to glog, as if their callers had called glog themselves.
type glogHandler struct {
	// attrs come from Logger.With, each as " key=value". group starts the keys of later ones.
	attrs, group string
}

// verbosity returns the -v that shows a level: 0 for Info and above, 1 for Debug, 2 for what is below.
func verbosity(level slog.Level) glog.Level {
	switch {
	case level >= slog.LevelInfo:
		return 0
	case level >= slog.LevelDebug:
		return 1
	}
	return 2
}

// Enabled lets everything through under --vmodule, since only Handle learns which file is logging.
func (glogHandler) Enabled(_ context.Context, level slog.Level) bool {
	return bool(glog.V(verbosity(level))) || flag.Lookup("vmodule").Value.String() != ""
}

func (h glogHandler) Handle(_ context.Context, record slog.Record) error {
	depth := depthOf(record.PC)
	if !glog.VDepth(depth, verbosity(record.Level)) {
		return nil
	}
	var line strings.Builder
	line.WriteString(record.Message + h.attrs)
	for attr := range record.Attrs {
		line.WriteString(h.format(attr))
	}
	glog.InfoDepth(depth, line.String())
	return nil
}

// depthOf returns how many calls above its caller a record was logged. glog finds the file and
// line by that number.
func depthOf(pc uintptr) int {
	var stack [16]uintptr
	const skip = 2 // runtime.Callers and depthOf
	count := runtime.Callers(skip, stack[:])
	return max(slices.Index(stack[:count], pc), 0)
}

func (h glogHandler) format(attr slog.Attr) string {
	return " " + h.group + attr.Key + "=" + attr.Value.Resolve().String()
}

func (h glogHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.attrs += h.format(attr)
	}
	return h
}

func (h glogHandler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}
