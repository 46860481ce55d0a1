package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pgsmj/internal/dev/demo"
)

func newDemoCommand() *cobra.Command {
	var options demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Join two throwaway databases, and show the result and the plan",
		Long: "Make two sample databases, join them, and show the result and the plan. At a terminal it keeps serving until Ctrl-C.\n" +
			"They are in a throwaway PostgreSQL server if one is installed (PG_BIN may name its folder), and otherwise SQLite files.",
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			limitMemory(demo.Budget)
			out := cmd.OutOrStdout()
			file, isFile := out.(*os.File)
			options.KeepServing = isFile && term.IsTerminal(int(file.Fd()))
			return unlessStopped(cmd.Context(), demo.Run(cmd.Context(), out, cmd.ErrOrStderr(), options))
		},
	}
	cmd.Flags().BoolVar(&options.SQLite, "sqlite", false, "use SQLite files even if PostgreSQL is installed")
	return cmd
}
