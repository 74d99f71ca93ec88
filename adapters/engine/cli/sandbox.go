package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"roundtable/adapters/secret"
)

const bubblewrap = "bwrap"

// systemPaths lists what a program needs to start and to connect to its API. It omits /usr/src, /usr/local/etc and most of /etc,
// which can contain secrets.
var systemPaths = []string{
	"/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share",
	"/usr/local/bin", "/usr/local/lib",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/hosts", "/etc/nsswitch.conf", "/etc/resolv.conf",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ca-certificates", "/etc/pki/tls/certs", "/etc/pki/ca-trust",
}

// wrapInSandbox runs p under bubblewrap with access to only systemPaths, installPaths, its scratch directory, linkedPaths and
// the project's mounts.
func wrapInSandbox(p process, installPaths, linkedPaths, mounts []string) process {
	readOnlyPaths := slices.Concat(systemPaths, installPaths)
	for _, name := range certificateVars {
		if path := os.Getenv(name); filepath.IsAbs(path) {
			readOnlyPaths = append(readOnlyPaths, path)
		}
	}
	path := []string{"/usr/local/bin", "/usr/bin", "/bin"}
	for _, name := range []string{"node", "rg", bubblewrap} {
		if tool, err := lookPath(name); err == nil && !slices.Contains(systemPaths, filepath.Dir(tool)) {
			readOnlyPaths = append(readOnlyPaths, tool)
			path = slices.Insert(path, 0, filepath.Dir(tool))
		}
	}

	// When PID 1 of the namespace exits, the kernel kills all its other processes, including those outside the process group.
	args := []string{bubblewrap, "--unshare-all", "--share-net", "--as-pid-1", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	for _, path := range readOnlyPaths {
		args = append(args, "--ro-bind-try", path, path)
	}
	for _, path := range append(linkedPaths, p.scratchDir) {
		args = append(args, "--bind", path, path)
	}
	p.args = slices.Concat(args, mounts, []string{"--setenv", "PATH", strings.Join(path, ":"), "--chdir", p.dir, "--"}, p.args)
	return p
}

// mountCache caches the mount arguments per project directory. A snapshot is immutable, and a large one is slow to walk.
type mountCache struct {
	mu        sync.Mutex
	byProject map[string][]string
}

func (c *mountCache) getReadOnlyMounts(project string) ([]string, error) {
	if project == "" {
		return nil, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if mounts, ok := c.byProject[project]; ok {
		return mounts, nil
	}
	masks, err := buildMaskMounts(project)
	if err != nil {
		return nil, err
	}
	if c.byProject == nil || len(c.byProject) >= 100 {
		c.byProject = map[string][]string{}
	}
	c.byProject[project] = append([]string{"--ro-bind", project, project}, masks...)
	return c.byProject[project], nil
}

// buildMaskMounts returns the mount arguments that hide masked entries under dir. A symlink cannot be mounted over, so its
// directory is rebuilt on a tmpfs from the remaining entries.
func buildMaskMounts(dir string) (mounts []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	entryCount := len(entries)
	if entries = slices.DeleteFunc(entries, isMaskedEntry); len(entries) < entryCount {
		mounts = []string{"--tmpfs", dir}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			mounts = append(mounts, "--ro-bind", path, path)
		}
		mounts = append(mounts, "--remount-ro", dir)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			childMounts, err := buildMaskMounts(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			mounts = append(mounts, childMounts...)
		}
	}
	return mounts, nil
}

// buildWritableMounts returns the mount arguments for a working copy, uncached because it is used once. Rebuilding a directory
// as buildMaskMounts does would lose edits, so each masked entry is mounted over.
func buildWritableMounts(dir string) ([]string, error) {
	mounts := []string{"--bind", dir, dir}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		switch {
		case err != nil || !isMaskedEntry(entry):
			return err
		case entry.IsDir():
			mounts = append(mounts, "--tmpfs", path, "--remount-ro", path)
			return fs.SkipDir
		case entry.Type().IsRegular():
			mounts = append(mounts, "--ro-bind", os.DevNull, path)
			return nil
		}
		return newPermanentFailure("The working copy holds %q, which is not a plain file and could lead out of it.", name)
	})
	return mounts, err
}

// isMaskedEntry reports whether entry is a secret, an agent instruction file, or a non-regular file such as a symlink, which
// could point to a linked login file.
func isMaskedEntry(entry fs.DirEntry) bool {
	name := entry.Name()
	return !entry.IsDir() && !entry.Type().IsRegular() ||
		secret.IsSecretName(strings.ToLower(name)) ||
		slices.Contains([]string{".agents", ".codex", ".opencode", "AGENTS.md", "CONTEXT.md"}, name)
}
