package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func readProse(t *testing.T, files fs.FS, page string) string {
	t.Helper()
	content, err := fs.ReadFile(files, page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(content), "")
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(prose string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

// deadLinks returns a page's links to files or headings that the project lacks.
func deadLinks(t *testing.T, files fs.FS, page string) (dead []string) {
	t.Helper()
	prose := codeSpan.ReplaceAllString(readProse(t, files, page), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		if strings.Contains(match[1], "://") {
			continue
		}
		file, anchor, _ := strings.Cut(match[1], "#")
		target := page
		if file != "" {
			target = path.Join(path.Dir(page), file)
		}
		_, err := fs.Stat(files, target)
		if err != nil || anchor != "" && !slices.Contains(anchors(readProse(t, files, target)), anchor) {
			dead = append(dead, match[1])
		}
	}
	return dead
}

func TestLinksLeadSomewhere(t *testing.T) {
	project := os.DirFS("../../..")
	pages := 0
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist"}, name):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			pages++
			for _, target := range deadLinks(t, project, name) {
				t.Errorf("%s: nothing is at %s", name, target)
			}
		}
		return nil
	})
	if err != nil || pages == 0 {
		t.Errorf("read %d pages: %v", pages, err)
	}
}

func TestDeadLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md":   {Data: []byte("# Top\n[a](docs/sql.md#group-by-and-more) [b](docs/sql.md#comment) [c](gone.md) [d](#top) [e](#end) `f[1](g)`")},
		"docs/sql.md": {Data: []byte("## `GROUP BY`, and more\n```sh\n# comment\n```")},
	}
	if got, want := fmt.Sprint(deadLinks(t, files, "README.md")), "[docs/sql.md#comment gone.md #end]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
