package project

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"roundtable/internal/clock"
)

// Subdirectories of the cache directory.
const (
	snapshotsDir  = "snapshots"
	workspacesDir = "workspaces"
	mirrorsDir    = "mirrors"
)

// A snapshot is evicted after being unused for snapshotTTL, or for minSnapshotTTL if retainedSnapshotCount others were used more
// recently.
const (
	snapshotTTL           = 24 * time.Hour
	minSnapshotTTL        = time.Hour
	retainedSnapshotCount = 8
)

// cacheEntry is the cache directory of one snapshot or workspace:
// - ./ has a shared lock while in use, and an exclusive lock during removal
// - builder has an exclusive lock during the build
// - partial/ is content being built or removed
// - files/ is the complete snapshot
//
// The locks use flock(2), so they apply across processes and are released on exit.
type cacheEntry struct {
	dir  string
	lock *os.File
}

func (e cacheEntry) filesDir() string   { return filepath.Join(e.dir, "files") }
func (e cacheEntry) partialDir() string { return filepath.Join(e.dir, "partial") }

// acquireEntry takes a shared lock on entry name, which prevents its removal until release.
func acquireEntry(ctx context.Context, cacheDir, name string) (cacheEntry, error) {
	cacheDir, err := makePrivateDir(cacheDir)
	if err != nil {
		return cacheEntry{}, err
	}
	dir := filepath.Join(cacheDir, name)
	for {
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return cacheEntry{}, err
		}
		// Retry if dir was removed between Mkdir and the lock.
		lock, err := waitForLock(ctx, dir, os.O_RDONLY, syscall.LOCK_SH)
		if !errors.Is(err, fs.ErrNotExist) {
			return cacheEntry{dir, lock}, err
		}
	}
}

// makePrivateDir creates dir with mode 0700 and returns its symlink-free path, which is the one that participants cite.
func makePrivateDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (e cacheEntry) release() {
	_ = os.Chtimes(e.dir, time.Time{}, time.Now()) // on failure the entry is only evicted early and rebuilt
	e.lock.Close()
}

// buildOnce calls build to write the snapshot, unless the snapshot already exists.
func (e cacheEntry) buildOnce(ctx context.Context, build func(dir string) error) error {
	if pathExists(e.filesDir()) {
		return nil
	}
	lock, err := waitForLock(ctx, filepath.Join(e.dir, "builder"), os.O_CREATE|os.O_RDWR, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer lock.Close()
	if pathExists(e.filesDir()) {
		return nil
	}

	// The cache grows only here, so eviction runs here.
	var eviction sync.WaitGroup
	defer eviction.Wait()
	eviction.Go(func() { evictExpired(filepath.Dir(e.dir)) })

	if err := removeReadOnly(e.partialDir()); err != nil {
		return err
	}
	if err := build(e.partialDir()); err != nil {
		return errors.Join(err, removeReadOnly(e.partialDir()))
	}
	return os.Rename(e.partialDir(), e.filesDir())
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// evictExpired removes expired entries from cacheDir. Failed removals are retried on the next call.
func evictExpired(cacheDir string) {
	dirEntries, _ := os.ReadDir(cacheDir)
	var entries []fs.FileInfo
	for _, e := range dirEntries {
		if info, err := e.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for newerCount, e := range entries {
		if idleTime := time.Since(e.ModTime()); idleTime > snapshotTTL || idleTime > minSnapshotTTL && newerCount >= retainedSnapshotCount {
			_ = removeUnused(filepath.Join(cacheDir, e.Name()))
		}
	}
}

func removeUnused(dir string) error {
	lock, err := tryLock(dir, os.O_RDONLY, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer lock.Close()
	// Rename first, so that a crash cannot leave an incomplete snapshot in filesDir.
	e := cacheEntry{dir: dir}
	if err := os.Rename(e.filesDir(), e.partialDir()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return removeReadOnly(dir)
}

func removeReadOnly(dir string) error {
	// Ignore chmod errors: RemoveAll reports the resulting failure.
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
	return os.RemoveAll(dir)
}

// waitForLock polls, because a blocked flock cannot be cancelled.
func waitForLock(ctx context.Context, path string, flag, lockMode int) (*os.File, error) {
	for {
		lock, err := tryLock(path, flag, lockMode)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return lock, err
		}
		if err := clock.Sleep(ctx, 5*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// tryLock returns fs.ErrNotExist if path was removed before the lock was acquired.
func tryLock(path string, flag, lockMode int) (*os.File, error) {
	f, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), lockMode|syscall.LOCK_NB); err != nil {
		f.Close()
		return nil, err
	}
	lockedInfo, _ := f.Stat()
	if currentInfo, err := os.Stat(path); err != nil || !os.SameFile(lockedInfo, currentInfo) {
		f.Close()
		return nil, fs.ErrNotExist
	}
	return f, nil
}
