// Command pgsmj serves several databases as one read-only PostgreSQL database.
//
// A command line, a variable or a config file may hold a password, and one slip can put it anywhere in them. So errors
// here say where a mistake is, and quote only what cannot be part of a connection string.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal does not wait for the shutdown
	os.Exit(run(ctx, os.Args[1:], os.Environ(), os.Stdout, os.Stderr))
}

// run returns the exit status. Being stopped through ctx is a success.
func run(ctx context.Context, args, environ []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "pgsmj",
		Short:         "Join tables across databases, through PostgreSQL's wire protocol",
		Args:          cobra.ArbitraryArgs, // cobra's own check quotes the argument
		RunE:          withoutCommand,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newServeCommand(environ), newCheckCommand(environ), newSnapshotCommand(environ),
		newPasswdCommand(), newDemoCommand(), newVersionCommand())
	root.SetFlagErrorFunc(flagError)
	root.SetArgs(append([]string{}, args...)) // nil would stand for os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(stderr, "pgsmj:", err)
		return 1
	}
	return 0
}

func withoutCommand(root *cobra.Command, args []string) error {
	if len(args) > 0 {
		return errors.New("unknown command; the commands are serve, check, snapshot, passwd, demo, version, completion and help")
	}
	return root.Help()
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, and was given another argument; a value with spaces needs quotes, "+
			"and each source its own --source", cmd.Name())
	}
	return nil
}

var flagName = regexp.MustCompile(`^[a-zA-Z_-]*`)

// flagError rewords pflag's errors, most of which quote the whole argument.
func flagError(cmd *cobra.Command, err error) error {
	problem := "malformed flag"
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		problem = "--" + missing.GetFlag().Name + " needs a value"
	} else if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		dashes := "--"
		if unknown.GetSpecifiedShortnames() != "" {
			dashes = "-"
		}
		problem = "unknown flag " + dashes + flagName.FindString(unknown.GetSpecifiedName())
	}
	return fmt.Errorf("%s; see %s --help", problem, cmd.CommandPath())
}
