package project

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"

	"roundtable/rt"
)

const problemNoFile = "no such file"

var (
	// imageNamePattern matches a container image's repository. Group 1 is its namespace.
	imageNamePattern = regexp.MustCompile(`^([a-z\d][a-z\d_.-]*)(?:/[a-z\d_-]+)+$`)
	// productNamePattern matches a product whose name has the form of a file name.
	productNamePattern = regexp.MustCompile(`(?i)^(?:(?:node|next|nuxt|nest|vue|react|angular|ember|express|backbone|alpine|three|d3|chart|moment|solid|electron)\.js|\w*\.net)$`)
)

// VerifyCitations checks citations against the snapshot at commit. It returns them in
// order with Found, Lines and Problem filled in, and with the path of each file
// that exists made relative to the project. It omits a reference that matches no
// file and has the form of a version, such as bitnami/redis:7.
func (p *Project) VerifyCitations(ctx context.Context, commit string, citations []rt.Citation) ([]rt.Citation, error) {
	if len(citations) == 0 {
		return nil, nil
	}
	dir, release, err := p.OpenSnapshot(ctx, commit)
	if err != nil {
		return nil, err
	}
	defer release()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// The tree is loaded lazily, only if a cited path is partial.
	s := snapshot{root, sync.OnceValues(func() (*tree, error) { return p.loadTree(ctx, commit) })}

	verified := make([]rt.Citation, 0, len(citations))
	for _, c := range citations {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result, err := s.verifyCitation(c)
		if err != nil {
			return nil, fmt.Errorf("checking a citation of %s: %w", c.Path, err)
		}
		if result.Problem != problemNoFile || !s.isVersion(c) {
			verified = append(verified, result)
		}
	}
	return verified, nil
}

type snapshot struct {
	root     *os.Root
	loadTree func() (*tree, error)
}

func (s snapshot) verifyCitation(c rt.Citation) (rt.Citation, error) {
	c.Found, c.Lines = false, ""
	files, err := s.findFiles(c.Path)
	switch {
	case err != nil:
		return c, err
	case len(files) == 0:
		c.Problem = problemNoFile
	case len(files) > 1:
		c.Problem = fmt.Sprintf("%d files have that name", len(files))
	default:
		c.Path = files[0]
		content, err := s.root.ReadFile(c.Path)
		if err != nil {
			return c, err
		}
		c.Lines, c.Problem = c.CheckAgainst(string(content))
		c.Found = c.Problem == ""
	}
	return c, nil
}

// isVersion reports whether c, which matches no file, is an image tag or a product's version.
func (s snapshot) isVersion(c rt.Citation) bool {
	if c.Quote != "" || c.EndLine > c.StartLine {
		return false
	}
	if match := imageNamePattern.FindStringSubmatch(c.Path); match != nil {
		info, err := s.root.Stat(match[1])
		return err != nil || !info.IsDir()
	}
	return productNamePattern.MatchString(c.Path)
}

// findFiles returns the file at citedPath, or else the files with that path suffix. If none matches, it retries without a diff's
// a/ or b/ prefix, or without another word of the same code span, as in `see a.go:2`.
func (s snapshot) findFiles(citedPath string) ([]string, error) {
	files, err := s.matchPath(citedPath)
	if err != nil || files != nil {
		return files, err
	}
	if prefix, name, _ := strings.Cut(citedPath, "/"); (prefix == "a" || prefix == "b") && s.hasFile(name) {
		return []string{path.Clean(name)}, nil
	}
	if word, name, ok := strings.Cut(citedPath, " "); ok && !strings.Contains(word, "/") {
		return s.findFiles(name)
	}
	return nil, nil
}

// matchPath returns the file at the path citation, or else the files with that path suffix.
func (s snapshot) matchPath(citation string) ([]string, error) {
	name, absolute := strings.CutPrefix(path.Clean(strings.ReplaceAll(citation, `\`, "/")), s.root.Name()+"/")
	if s.hasFile(name) {
		return []string{name}, nil
	}
	if absolute || !fs.ValidPath(name) {
		return nil, nil
	}
	t, err := s.loadTree()
	if err != nil {
		return nil, err
	}
	var files []string
	suffix := "/" + name
	for _, f := range t.files {
		if strings.HasSuffix(f.path, suffix) && s.hasFile(f.path) {
			files = append(files, f.path)
		}
	}
	return files, nil
}

func (s snapshot) hasFile(name string) bool {
	info, err := s.root.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
