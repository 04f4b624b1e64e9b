package main

import (
	"strings"

	"github.com/spf13/cobra"
)

const noFiles = cobra.ShellCompDirectiveNoFileComp

// completeWith tells the shells how to complete a flag's value.
func completeWith(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // It fails only for a flag that the command lacks.
}

func filesEndingIn(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

// formatsOf returns the values of -o that a command takes.
func formatsOf(cmd *cobra.Command) []string {
	return strings.Fields(cmd.Annotations[extraFormat] + " text json")
}

func completeFormat(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return formatsOf(cmd), noFiles
}
