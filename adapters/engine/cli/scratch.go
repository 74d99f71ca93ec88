package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// scratchDirs holds the private temporary directories of one process.
type scratchDirs struct {
	root, home, tmp string
	emptyDir        string // the working directory of a turn without a project
}

func newScratch() (scratchDirs, error) {
	parent, err := resolvePath(os.TempDir())
	if err != nil {
		return scratchDirs{}, err
	}
	root, err := os.MkdirTemp(parent, "roundtable-cli-")
	if err != nil {
		return scratchDirs{}, err
	}
	s := scratchDirs{root, filepath.Join(root, "home"), filepath.Join(root, "tmp"), filepath.Join(root, "empty")}
	for _, dir := range []string{s.home, s.tmp, s.emptyDir} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return scratchDirs{}, errors.Join(err, os.RemoveAll(root))
		}
	}
	return s, nil
}

// populateHome creates c.Files and c.Symlinks under s.home, and returns the symlink targets.
func (s scratchDirs) populateHome(c Command) (linkedPaths []string, err error) {
	createEntry := func(name string, write func(path string) error) {
		path := filepath.Join(s.home, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), write(path))
	}
	for name, text := range c.Files {
		createEntry(name, func(path string) error { return os.WriteFile(path, []byte(text), 0o600) })
	}
	for name, target := range c.Symlinks {
		if target, resolveErr := resolvePath(target); resolveErr == nil {
			createEntry(name, func(path string) error { return os.Symlink(target, path) })
			linkedPaths = append(linkedPaths, target)
		}
	}
	return linkedPaths, err
}

var (
	certificateVars = []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"}
	// commonVars are passed to every CLI. PWD is omitted, because it would change the directory that opencode can read.
	commonVars = append([]string{
		"PATH", "LANG", "LC_ALL", "TZ", "USER", "LOGNAME",
		"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "all_proxy", "no_proxy",
	}, certificateVars...)
)

// buildEnvironment returns a process's environment. For duplicate names, the last entry takes precedence.
func buildEnvironment(s scratchDirs, inheritedNames []string, overrides map[string]string) []string {
	env := []string{"HOME=" + s.home, "TMPDIR=" + s.tmp, "NO_COLOR=1"}
	setVariable := func(name, value string) {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Concat(commonVars, inheritedNames) {
		setVariable(name, os.Getenv(name))
	}
	for name, value := range overrides {
		setVariable(name, value)
	}
	return env
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
