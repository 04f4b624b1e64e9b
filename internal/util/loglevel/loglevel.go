// Package loglevel names the level that log/slog lacks.
//
// Library code logs only below slog.LevelInfo, so that a program hears nothing from it unless it
// asks. Retries and other detours go to slog.LevelDebug.
package loglevel

import "log/slog"

// Request is the level of the line that each request to a server gets.
const Request = slog.LevelDebug - 4
