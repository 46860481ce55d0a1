package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pgsmj/demo"
)

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Join two throwaway databases, and show the result and the plan",
		Long: "Start a throwaway PostgreSQL server with two sample databases, join them, and show the result and the plan.\n" +
			"At a terminal it keeps serving until Ctrl-C. It needs PostgreSQL's server programs; PG_BIN may name their folder.",
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			limitMemory(demo.Budget)
			out := cmd.OutOrStdout()
			file, isFile := out.(*os.File)
			atTerminal := isFile && term.IsTerminal(int(file.Fd()))
			return unlessStopped(cmd.Context(), demo.Run(cmd.Context(), out, cmd.ErrOrStderr(), atTerminal))
		},
	}
}
