package project

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"roundtable/rt"
)

// CreateWorkspace returns a private, writable copy of the snapshot at commit, which release deletes. It first removes workspaces
// orphaned by a killed process.
func (p *Project) CreateWorkspace(ctx context.Context, commit string) (dir string, release func(), err error) {
	if err := p.validateCommitID(commit); err != nil {
		return "", nil, err
	}
	workspacesRoot, err := makePrivateDir(filepath.Join(p.cacheDir, workspacesDir))
	if err != nil {
		return "", nil, err
	}
	if rootDir := findEnclosingRepository(workspacesRoot); rootDir != "" {
		return "", nil, rt.UserErrorf("The bot's cache is inside the git repository at %s, which an agent that edits files could reach. Set XDG_CACHE_HOME to a folder outside it.", rootDir)
	}
	existingEntries, _ := os.ReadDir(workspacesRoot)
	for _, other := range existingEntries {
		_ = removeUnused(filepath.Join(workspacesRoot, other.Name())) // fails for workspaces that are in use
	}
	// Pin the parent commit, in case it is later removed from the checkout.
	if err := p.withMirror(ctx, func(m lockedMirror) error { return m.pinCommits(ctx, commit) }); err != nil {
		return "", nil, err
	}

	e, err := acquireEntry(ctx, workspacesRoot, rand.Text())
	if err != nil {
		return "", nil, err
	}
	release = sync.OnceFunc(func() {
		_ = removeReadOnly(e.dir) // on failure, the next call removes it
		e.lock.Close()
	})
	if err := p.extractFiles(ctx, commit, e.filesDir(), writablePermissions); err != nil {
		release()
		return "", nil, fmt.Errorf("copying project %s: %w", p.name, err)
	}
	return e.filesDir(), release, nil
}

func findEnclosingRepository(dir string) string {
	for !pathExists(filepath.Join(dir, ".git")) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// workspaceEdits holds the differences between a workspace and its source snapshot.
type workspaceEdits struct {
	written   []fileEdit
	deleted   []file
	omissions []rt.Omission
}

type fileEdit struct {
	file
	content []byte
}

func (e *workspaceEdits) addOmission(name, reason string) {
	e.omissions = append(e.omissions, rt.Omission{Name: name, Reason: "not committed: " + reason})
}

// collectEdits compares dir with the snapshot at parent.
func (p *Project) collectEdits(ctx context.Context, dir, parent string) (workspaceEdits, error) {
	t, err := p.loadTree(ctx, parent)
	if err != nil {
		return workspaceEdits{}, err
	}
	e, changedFiles, err := p.scanWorkspace(ctx, dir, t)
	if err != nil {
		return workspaceEdits{}, fmt.Errorf("reading the workspace: %w", err)
	}

	// A file in changedFiles may be absent only because its content excluded it from the workspace.
	source, err := p.selectRepository(ctx, parent)
	if err != nil {
		return workspaceEdits{}, err
	}
	excludedFiles := slices.Clone(t.excludedFiles)
	err = p.forEachBlob(ctx, source, changedFiles, func(f file, _ []byte, exclusionReason string) error {
		if exclusionReason != "" {
			excludedFiles = append(excludedFiles, f)
		} else if info, err := os.Lstat(filepath.Join(dir, f.path)); err != nil || info.IsDir() {
			e.deleted = append(e.deleted, f)
		}
		return nil
	})
	e.omitConflictingWrites(excludedFiles)
	return e, err
}

// scanWorkspace returns the files written in dir, and the files of t that are modified or missing in dir.
func (p *Project) scanWorkspace(ctx context.Context, dir string, t *tree) (e workspaceEdits, changedFiles []file, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return workspaceEdits{}, nil, err
	}
	defer root.Close()
	unmatched := map[string]file{}
	for _, f := range t.files {
		unmatched[f.path] = f
	}
	err = fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		if reason := entryExclusionReason(name, info); reason != "" {
			if e.addOmission(name, reason); d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if d.IsDir() {
			return ctx.Err()
		}
		content, err := root.ReadFile(name)
		if err != nil {
			return err
		}
		f := file{name, modeRegular, computeBlobID(content, t.commit)}
		if info.Mode()&0o100 != 0 {
			f.mode = modeExecutable
		}
		if unmatched[name] == f {
			delete(unmatched, name)
		} else if reason := p.contentExclusionReason(content); reason != "" {
			e.addOmission(name, reason)
		} else {
			e.written = append(e.written, fileEdit{f, content})
		}
		return nil
	})
	return e, slices.Collect(maps.Values(unmatched)), err
}

// entryExclusionReason returns the reason that the file system entry name is excluded, or "".
func entryExclusionReason(name string, info fs.FileInfo) string {
	switch {
	case info.IsDir() && fs.ValidPath(name):
		return segmentExclusionReason(strings.ToLower(info.Name()))
	case info.Mode()&fs.ModeSymlink != 0:
		return reasonSymlink
	case !info.Mode().IsRegular():
		return "not a regular file"
	case info.Size() > maxFileBytes:
		return reasonTooLarge
	}
	return pathExclusionReason(name)
}

// computeBlobID returns the git object ID of content, with the hash algorithm that the length of commit implies.
func computeBlobID(content []byte, commit string) string {
	hash := sha1.New()
	if len(commit) == hex.EncodedLen(sha256.Size) {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}

// omitConflictingWrites omits each write whose path equals, is under, or is an ancestor directory of one of excludedFiles.
func (e *workspaceEdits) omitConflictingWrites(excludedFiles []file) {
	ancestorDirs, excludedPaths := collectDirectories(excludedFiles), map[string]bool{}
	for _, f := range excludedFiles {
		excludedPaths[f.path] = true
	}
	e.written = slices.DeleteFunc(e.written, func(w fileEdit) bool {
		conflicts := ancestorDirs[w.path]
		for name := w.path; name != "."; name = path.Dir(name) {
			conflicts = conflicts || excludedPaths[name]
		}
		if conflicts {
			e.addOmission(w.path, "would replace a withheld file")
		}
		return conflicts
	})
}
