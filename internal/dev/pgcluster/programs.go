package pgcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// debianRoot holds a folder per major version on Debian and Ubuntu, none of which is on PATH.
const debianRoot = "/usr/lib/postgresql"

// ErrNotInstalled says that there is no PostgreSQL server to run.
var ErrNotInstalled = errors.New("PostgreSQL's server programs were not found: install them " +
	"(apt-get install postgresql, dnf install postgresql-server or brew install postgresql), " +
	"or set PG_BIN to the folder that holds initdb")

// findPrograms returns the folder that holds PostgreSQL's server programs.
func findPrograms(ctx context.Context) (string, error) {
	if dir := os.Getenv("PG_BIN"); dir != "" {
		if !holdsServer(dir) {
			return "", fmt.Errorf("PG_BIN is %s, which does not hold initdb, pg_ctl and postgres: "+
				"point it at an installed PostgreSQL server's bin folder", dir)
		}
		return filepath.Abs(dir)
	}
	candidates := versionedFolders(debianRoot)
	if initdb, err := exec.LookPath("initdb"); err == nil {
		if target, err := filepath.EvalSymlinks(initdb); err == nil {
			candidates = append(candidates, filepath.Dir(target))
		}
	}
	if i := slices.IndexFunc(candidates, holdsServer); i >= 0 {
		return candidates[i], nil
	}
	if out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		if dir := strings.TrimSpace(string(out)); holdsServer(dir) {
			return dir, nil
		}
	}
	return "", ErrNotInstalled
}

// versionedFolders lists root/VERSION/bin, newest first.
func versionedFolders(root string) []string {
	version := func(dir string) float64 {
		number, _ := strconv.ParseFloat(filepath.Base(filepath.Dir(dir)), 64) // anything else sorts last
		return number
	}
	dirs, _ := filepath.Glob(filepath.Join(root, "*", "bin")) // the pattern is well formed
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Compare(version(b), version(a)) })
	return dirs
}

// holdsServer tells a server's folder from one that has only the client programs.
func holdsServer(dir string) bool {
	for _, program := range []string{"initdb", "pg_ctl", "postgres"} {
		if _, err := os.Stat(filepath.Join(dir, program)); err != nil {
			return false
		}
	}
	return true
}
