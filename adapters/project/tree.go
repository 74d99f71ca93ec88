package project

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"roundtable/rt"
)

// Git tree entry modes.
const (
	modeAbsent     = "000000"
	modeDirectory  = "040000"
	modeRegular    = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
)

// A tree lists the project's files at a commit.
type tree struct {
	commit string
	// files are extracted to a snapshot unless a content rule excludes them. excludedFiles are never extracted.
	files, excludedFiles []file
}

type file struct {
	path string // relative to the project
	mode string
	blob string
}

func (p *Project) loadTree(ctx context.Context, commit string) (*tree, error) {
	if t := p.cachedTree.Load(); t != nil && t.commit == commit {
		return t, nil
	}
	source, err := p.selectRepository(ctx, commit)
	if err != nil {
		return nil, err
	}
	entries, err := source.listTree(ctx, commit, "", "-r")
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		if location, _ := p.locateCheckout(ctx); location.pathPrefix != "" {
			return nil, rt.UserErrorf("The folder of project %s has no files at commit %.7s. Commit them first.", p.name, commit)
		}
	}
	t := &tree{commit: commit}
	for _, f := range entries {
		if f.exclusionReason() == "" {
			t.files = append(t.files, f)
		} else {
			t.excludedFiles = append(t.excludedFiles, f)
		}
	}
	p.cachedTree.Store(t)
	return t, nil
}

// listTree returns the entries of commit at path, which is relative to the project.
func (r repository) listTree(ctx context.Context, commit, path string, options ...string) ([]file, error) {
	listing, err := r.runGit(ctx, slices.Concat([]string{"ls-tree", "-z"}, options, []string{commit, "--", "./" + r.pathPrefix + path})...)
	var files []file
	for _, record := range splitRecords(listing) {
		header, name, _ := strings.Cut(record, "\t") // "MODE TYPE ID\tPATH"
		fields := strings.Fields(header)
		files = append(files, file{strings.TrimPrefix(name, r.pathPrefix), fields[0], fields[2]})
	}
	return files, err
}

// listTopLevelDirs returns the top-level directories, by descending file count.
func (t *tree) listTopLevelDirs() []string {
	fileCounts := map[string]int{}
	for _, f := range t.files {
		if subdir, _, ok := strings.Cut(f.path, "/"); ok {
			fileCounts[subdir]++
		}
	}
	return slices.SortedFunc(maps.Keys(fileCounts), func(a, b string) int {
		return cmp.Or(fileCounts[b]-fileCounts[a], cmp.Compare(a, b))
	})
}

// blobVisitor receives either the content of f, which it must not retain, or a non-empty exclusionReason.
type blobVisitor func(f file, content []byte, exclusionReason string) error

// forEachBlob calls visit with the stored content of each of files, in order. Unlike checkout and archive, cat-file applies no
// attributes and runs no filters.
func (p *Project) forEachBlob(ctx context.Context, source repository, files []file, visit blobVisitor) error {
	var ids strings.Builder
	for _, f := range files {
		ids.WriteString(f.blob + "\n")
	}
	args := []string{"cat-file", "--batch=%(objectsize)", "--buffer"}
	return source.streamGit(ctx, strings.NewReader(ids.String()), args, func(blobs *bufio.Reader) error {
		return p.readBlobs(blobs, files, visit)
	})
}

// readBlobs reads "SIZE\nCONTENT\n" for each file.
func (p *Project) readBlobs(blobs *bufio.Reader, files []file, visit blobVisitor) error {
	var buffer []byte
	for _, f := range files {
		header, _ := blobs.ReadString('\n')
		size, err := strconv.Atoi(strings.TrimSpace(header))
		if err != nil {
			return fmt.Errorf("git could not read %s: %q", f.path, header)
		}
		var content []byte
		exclusionReason := reasonTooLarge
		if size > maxFileBytes {
			_, err = blobs.Discard(size + 1)
		} else {
			buffer = slices.Grow(buffer[:0], size+1)[:size+1]
			_, err = io.ReadFull(blobs, buffer)
			if exclusionReason = p.contentExclusionReason(buffer); exclusionReason == "" {
				content = buffer[:size]
			}
		}
		if err != nil {
			return err
		}
		if err := visit(f, content, exclusionReason); err != nil {
			return err
		}
	}
	return nil
}
