package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pgsmj/internal/base/auth"
)

func newPasswdCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "passwd [NAME]",
		Short: "Make the verifier of a user's password, for --user",
		Long: "Print NAME=verifier, for --user or the config file's user key; with no NAME, print only the verifier.\n" +
			"The password is asked for at a terminal, and is otherwise the first line of standard input.",
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("passwd takes only a name, and reads the password from standard input")
			} else if len(args) == 1 {
				return checkUserName(args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			password, err := readPassword(cmd.InOrStdin(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if password == "" {
				return errors.New("the password is empty")
			}
			verifier, err := auth.NewVerifier(password)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), strings.Join(append(args, verifier.String()), "="))
			}
			return err
		},
	}
}

func readPassword(in io.Reader, prompts io.Writer) (string, error) {
	file, isFile := in.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		lines := bufio.NewScanner(in)
		lines.Scan()
		return strings.TrimPrefix(lines.Text(), "\uFEFF"), lines.Err()
	}
	var typed [2]string
	for i, prompt := range []string{"Password: ", "Again: "} {
		fmt.Fprint(prompts, prompt)
		password, err := term.ReadPassword(int(file.Fd()))
		fmt.Fprintln(prompts)
		if err != nil {
			return "", err
		}
		typed[i] = string(password)
	}
	if typed[0] != typed[1] {
		return "", errors.New("the passwords differ")
	}
	return typed[0], nil
}
