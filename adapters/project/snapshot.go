package project

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"

	"roundtable/rt"
)

// minFilesPerWorker is the smallest batch that justifies another git process.
const minFilesPerWorker = 500

// OpenSnapshot returns the snapshot directory of commit, a full commit ID, and builds it on first use. The directory is not
// evicted until release is called.
func (p *Project) OpenSnapshot(ctx context.Context, commit string) (dir string, release func(), err error) {
	if err := p.validateCommitID(commit); err != nil {
		return "", nil, err
	}
	cacheKey := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", commit, p.checkout.dir, p.listExclusionRules()))
	e, err := acquireEntry(ctx, filepath.Join(p.cacheDir, snapshotsDir), fmt.Sprintf("%.7s-%x", commit, cacheKey[:8]))
	if err != nil {
		return "", nil, fmt.Errorf("opening the cache of project %s: %w", p.name, err)
	}
	if err := e.buildOnce(ctx, func(dir string) error { return p.extractFiles(ctx, commit, dir, readOnlyPermissions) }); err != nil {
		e.release()
		return "", nil, fmt.Errorf("taking a snapshot of project %s: %w", p.name, errors.Join(err, ctx.Err()))
	}
	return e.filesDir(), sync.OnceFunc(e.release), nil
}

// permissions holds the file modes for an extracted commit.
type permissions struct{ directory, regular, executable fs.FileMode }

var (
	readOnlyPermissions = permissions{0o500, 0o400, 0o400}
	writablePermissions = permissions{0o700, 0o600, 0o700}
)

func (perms permissions) selectFileMode(f file) fs.FileMode {
	if f.mode == modeExecutable {
		return perms.executable
	}
	return perms.regular
}

// extractFiles writes the non-excluded files of commit into dir.
func (p *Project) extractFiles(ctx context.Context, commit, dir string, perms permissions) error {
	t, err := p.loadTree(ctx, commit)
	if err != nil {
		return err
	}
	source, err := p.selectRepository(ctx, commit)
	if err != nil {
		return err
	}
	directories := collectDirectories(t.files)
	for subdir := range directories {
		if err := os.MkdirAll(filepath.Join(dir, subdir), 0o700); err != nil {
			return err
		}
	}

	writeFile := func(f file, content []byte, exclusionReason string) error {
		if exclusionReason != "" {
			return nil
		}
		// A workspace preserves the encoding of content, because its files are committed.
		if perms == readOnlyPermissions {
			content = decodeUTF16(content)
		}
		// On a case-insensitive file system, a path that differs only in case collides with an existing read-only file.
		if err := os.WriteFile(filepath.Join(dir, f.path), content, perms.selectFileMode(f)); !errors.Is(err, fs.ErrPermission) {
			return err
		}
		return nil
	}
	g, ctx := errgroup.WithContext(ctx)
	chunkSize := max(minFilesPerWorker, len(t.files)/runtime.GOMAXPROCS(0)+1)
	for files := range slices.Chunk(t.files, chunkSize) {
		g.Go(func() error { return p.forEachBlob(ctx, source, files, writeFile) })
	}
	if err := g.Wait(); err != nil {
		return err
	}

	for subdir := range directories {
		if err := os.Chmod(filepath.Join(dir, subdir), perms.directory); err != nil {
			return err
		}
	}
	return nil
}

// collectDirectories returns the set of ancestor directories of files, including ".".
func collectDirectories(files []file) map[string]bool {
	directories := map[string]bool{".": true}
	for _, f := range files {
		for subdir := path.Dir(f.path); !directories[subdir]; subdir = path.Dir(subdir) {
			directories[subdir] = true
		}
	}
	return directories
}

// ReadFile returns the content of file name at commit, without building the snapshot. It returns an rt.UserError if the file is
// missing, excluded or too large.
func (p *Project) ReadFile(ctx context.Context, commit, name string) ([]byte, error) {
	return p.readFile(ctx, commit, name, pathExclusionReason)
}

// readFile is ReadFile with getExclusionReason as the rule for the path.
func (p *Project) readFile(ctx context.Context, commit, name string, getExclusionReason func(path string) string) ([]byte, error) {
	if err := p.validateCommitID(commit); err != nil {
		return nil, err
	}
	cleanPath := path.Clean(name)
	if !fs.ValidPath(cleanPath) || strings.ContainsRune(cleanPath, 0) {
		return nil, rt.UserErrorf("%q is outside project %s. Give a path from the project's top folder.", name, p.name)
	}
	errIsDirectory := rt.UserErrorf("%q is a folder. Name one file in it.", name)
	if cleanPath == "." {
		return nil, errIsDirectory
	}
	newExclusionError := func(reason string) error {
		return rt.UserErrorf("%q is withheld from participants (%s).", name, reason)
	}

	source, err := p.selectRepository(ctx, commit)
	if err != nil {
		return nil, err
	}
	entries, err := source.listTree(ctx, commit, cleanPath)
	switch {
	case err != nil:
		return nil, err
	case len(entries) > 0 && entries[0].mode == modeDirectory:
		return nil, errIsDirectory
	case getExclusionReason(cleanPath) != "": // even if the file does not exist
		return nil, newExclusionError(getExclusionReason(cleanPath))
	case len(entries) == 0:
		return nil, rt.UserErrorf("Project %s has no file %q at commit %.7s. Check the path, or commit the file.", p.name, name, commit)
	case entries[0].mode == modeSymlink || entries[0].mode == modeSubmodule:
		return nil, newExclusionError(entries[0].exclusionReason())
	}
	var text []byte
	err = p.forEachBlob(ctx, source, entries[:1], func(_ file, content []byte, exclusionReason string) error {
		switch {
		case exclusionReason == reasonTooLarge:
			return rt.UserErrorf("%q is over the limit of %d MiB. Name a smaller file.", name, maxFileBytes>>20)
		case exclusionReason != "":
			return newExclusionError(exclusionReason)
		}
		text = slices.Clone(content)
		return nil
	})
	return text, err
}

// decodeUTF16 returns content as UTF-8 if it has a UTF-16 byte order mark, and otherwise unchanged.
func decodeUTF16(content []byte) []byte {
	if decoded, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(content); err == nil {
		return decoded
	}
	return content
}

// HasFile reports whether the checkout's HEAD has the file name, which is absolute or relative to the project.
func (p *Project) HasFile(ctx context.Context, name string) bool {
	if relative, err := filepath.Rel(p.checkout.dir, name); err == nil {
		name = relative
	}
	entries, err := p.checkout.listTree(ctx, "HEAD", name)
	return err == nil && len(entries) > 0
}
