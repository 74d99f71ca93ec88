package project

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The mirror is a bare repository with its own copy of every object, so changes to the checkout cannot corrupt it. Its
// refs/heads/ contains only branches that the bot committed to.
const (
	// pinnedRefPrefix has one ref, named by commit ID, for each commit that was reviewed, edited or created.
	pinnedRefPrefix = "refs/kept/"
	// fetchedRefPrefix has the remote's refs as of the last fetch.
	fetchedRefPrefix = "refs/fetched/"
	// clonedRefPrefix has the checkout's branches as of the clone, which avoids copying their history again.
	clonedRefPrefix = "refs/cloned/"
)

// uploadPackFlag disables the ownership check when fetching from the checkout. Git has already accepted the checkout's owner,
// but would check the .git path separately.
const uploadPackFlag = "--upload-pack=git -c 'safe.directory=*' upload-pack"

// isolatedConfigEnv prevents user and system git configuration from affecting a diff or a commit.
var isolatedConfigEnv = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "XDG_CONFIG_HOME=" + os.DevNull}

// mirrorRepository returns the mirror, which may not exist yet. Its pathPrefix is unset.
func (p *Project) mirrorRepository() repository {
	id := sha256.Sum256([]byte(p.checkout.dir))
	dir := filepath.Join(p.cacheDir, mirrorsDir, fmt.Sprintf("%s-%x.git", filepath.Base(p.checkout.dir), id[:8]))
	return repository{projectName: p.name, dir: dir, env: isolatedConfigEnv}.withEnv("GIT_DIR=" + dir)
}

// selectRepository returns the mirror if commit is pinned there, otherwise the checkout.
func (p *Project) selectRepository(ctx context.Context, commit string) (repository, error) {
	mirror := p.mirrorRepository()
	if !pathExists(mirror.dir) {
		return p.checkout, nil
	}
	if pinnedID, err := mirror.resolveCommit(ctx, pinnedRefPrefix+commit); pinnedID == "" {
		return p.checkout, err
	}
	location, err := p.locateCheckout(ctx)
	mirror.pathPrefix = location.pathPrefix
	return mirror, err
}

// checkoutLocation describes the project's position in the user's repository.
type checkoutLocation struct {
	rootDir, gitDir, pathPrefix string
	shallow                     bool
}

func (p *Project) locateCheckout(ctx context.Context) (checkoutLocation, error) {
	out, err := p.checkout.runGit(ctx, "rev-parse", "--is-shallow-repository", "--path-format=absolute", "--git-common-dir", "--show-prefix")
	if err != nil {
		return checkoutLocation{}, err
	}
	shallow, out, _ := strings.Cut(out, "\n")
	gitDir, pathPrefix, _ := strings.Cut(out, "\n")
	// rootDir is not cleaned, because the project path can contain a symlink.
	rootDir := p.checkout.dir + strings.Repeat("/..", strings.Count(pathPrefix, "/"))
	return checkoutLocation{rootDir, gitDir, pathPrefix, shallow == "true"}, nil
}

// isPossiblyTracked reports whether gitDir could be content committed to an enclosing repository. Git treats any directory with
// HEAD, objects and refs as a repository, and can track any that is not named .git.
func (l checkoutLocation) isPossiblyTracked() bool {
	return !strings.Contains(l.gitDir+"/", "/.git/") && findEnclosingRepository(l.gitDir) != ""
}

// lockedMirror is the mirror while its write lock is held.
type lockedMirror struct {
	repository
	origin checkoutLocation
}

// withMirror calls write while holding the mirror's write lock. It creates the mirror on first use.
func (p *Project) withMirror(ctx context.Context, write func(lockedMirror) error) error {
	location, err := p.locateCheckout(ctx)
	if err != nil {
		return err
	}
	m := lockedMirror{p.mirrorRepository(), location}
	m.pathPrefix = location.pathPrefix
	if _, err := makePrivateDir(filepath.Dir(m.dir)); err != nil {
		return err
	}
	lock, err := waitForLock(ctx, m.dir+".writer", os.O_CREATE|os.O_RDWR, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer lock.Close()
	if pathExists(m.dir) {
		err = m.removeStaleLocks()
	} else {
		err = m.create(ctx)
	}
	if err != nil {
		return fmt.Errorf("opening the mirror of project %s: %w", p.name, err)
	}
	return write(m)
}

// create clones the checkout by copying its object files, which is much faster than fetching.
func (m lockedMirror) create(ctx context.Context) error {
	partialDir := m.dir + ".partial"
	if err := os.RemoveAll(partialDir); err != nil {
		return err
	}
	parentDirGit := repository{projectName: m.projectName, dir: filepath.Dir(m.dir), env: isolatedConfigEnv}.withEnv("GIT_ALLOW_PROTOCOL=file")
	if _, err := parentDirGit.runGit(ctx, "-c", "safe.directory=*", "clone", "--quiet", "--bare", "--no-hardlinks", "--dissociate", "--no-tags",
		"--template=", uploadPackFlag, m.origin.gitDir, partialDir); err != nil {
		return err
	}
	clone := parentDirGit.withEnv("GIT_DIR=" + partialDir)
	if _, err := clone.runGit(ctx, "symbolic-ref", "HEAD", "refs/heads/unborn"); err != nil {
		return err
	}
	refUpdates, err := clone.runGit(ctx, "for-each-ref", "--format=delete %(refname)%0acreate "+clonedRefPrefix+"%(refname) %(objectname)")
	if err != nil {
		return err
	}
	if refUpdates != "" {
		if _, err := clone.runGitWithInput(ctx, strings.NewReader(refUpdates+"\n"), "update-ref", "--stdin"); err != nil {
			return err
		}
	}
	return os.Rename(partialDir, m.dir)
}

// removeStaleLocks deletes the .lock files left by a killed git process.
func (m lockedMirror) removeStaleLocks() error {
	return fs.WalkDir(os.DirFS(m.dir), ".", func(name string, _ fs.DirEntry, err error) error {
		switch {
		case name == "objects":
			return fs.SkipDir
		case strings.HasSuffix(name, ".lock"):
			return os.Remove(filepath.Join(m.dir, name))
		}
		return err
	})
}

// fetchArgs restricts git fetch to the given refspecs.
var fetchArgs = []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head", "--update-shallow"}

func (m lockedMirror) isShallow() bool { return pathExists(filepath.Join(m.dir, "shallow")) }

// pinCommits creates a permanent ref for each of commits, fetching missing ones from the checkout.
func (m lockedMirror) pinCommits(ctx context.Context, commits ...string) error {
	args := slices.Concat(fetchArgs, []string{uploadPackFlag, m.origin.gitDir})
	if m.isShallow() && !m.origin.shallow {
		if _, err := m.withEnv("GIT_ALLOW_PROTOCOL=file").runGit(ctx, append(args, "--unshallow", "+refs/heads/*:"+clonedRefPrefix+"refs/heads/*")...); err != nil {
			return err
		}
	}
	for _, commit := range commits {
		args = append(args, commit+":"+pinnedRefPrefix+commit)
	}
	_, err := m.withEnv("GIT_ALLOW_PROTOCOL=file").runGit(ctx, args...)
	return err
}
