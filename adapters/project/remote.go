package project

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"roundtable/rt"
)

const fetchTimeout = time.Minute

// remoteAccessKeyPattern matches the git config keys for remote transport and authentication.
const remoteAccessKeyPattern = `^(credential\.|http\.|url\.|ssh\.|core\.sshcommand$)`

// remoteAccessEnvNames lists the environment variables for remote transport and authentication.
var remoteAccessEnvNames = strings.Fields(`
	GIT_CONFIG_GLOBAL XDG_CONFIG_HOME SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR
	GIT_SSL_CAINFO SSL_CERT_FILE SSL_CERT_DIR http_proxy https_proxy HTTPS_PROXY all_proxy ALL_PROXY no_proxy NO_PROXY`)

// remote is a git remote. url can contain a password, so only name is displayed.
type remote struct{ name, url string }

// selectRemote returns origin, or else the checkout's first remote, or else the zero value.
func (p *Project) selectRemote(ctx context.Context) (remote, error) {
	urls, err := p.checkout.readConfig(ctx, `^remote\..+\.url$`)
	var selected remote
	for _, setting := range urls {
		key, url, _ := strings.Cut(setting, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url")
		if selected.name == "" || name == "origin" && selected.name != name {
			selected = remote{name, url}
		}
	}
	return selected, err
}

// isRemoteURL reports whether address matches the URL of r, before or after insteadOf rewriting.
func (p *Project) isRemoteURL(ctx context.Context, r remote, address string) (bool, error) {
	rewritten, err := p.checkout.runGit(ctx, "remote", "get-url", "--", r.name)
	return slices.Contains([]string{normalizeRemoteURL(r.url), normalizeRemoteURL(rewritten)}, normalizeRemoteURL(address)), err
}

// remoteURLPattern captures the host and path of "scheme://user@host:port/path" or "user@host:path".
var remoteURLPattern = regexp.MustCompile(`^(?:[a-z+]+://(?:[^/]*@)?(?:www\.|ssh\.|altssh\.)?([^/]*?)(?::\d+)?/|(?:[^/]*@)?([^/:]+):)(.*)$`)

// normalizeRemoteURL maps the web, https and ssh URLs of one repository to the same string.
func normalizeRemoteURL(address string) string {
	address = remoteURLPattern.ReplaceAllString(strings.ToLower(address), "$1$2/$3")
	return strings.TrimSuffix(path.Clean(address), ".git")
}

// fetchRefs fetches refs from r into fetchedRefPrefix, and prunes those that r no longer has.
func (p *Project) fetchRefs(ctx context.Context, m lockedMirror, r remote, refs ...string) error {
	fetchRepository := repository{projectName: p.name, dir: m.origin.rootDir}.withEnv("GIT_DIR=" + m.dir) // a relative URL resolves against rootDir
	globalSettings, err := fetchRepository.readConfig(ctx, remoteAccessKeyPattern)
	if err != nil {
		return err
	}
	localSettings, err := p.checkout.readConfig(ctx, remoteAccessKeyPattern)
	if err != nil {
		return err
	}
	untrusted := m.origin.isPossiblyTracked() // these settings can run commands
	localSettings = slices.DeleteFunc(localSettings, func(setting string) bool { return untrusted || slices.Contains(globalSettings, setting) })
	fetchRepository = fetchRepository.withConfig(append(localSettings, "remote.roundtable.url\n"+r.url)).withEnv(inheritEnv(remoteAccessEnvNames...)...).
		withEnv("GIT_ALLOW_PROTOCOL=file:git:http:https:ssh", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")

	args := slices.Concat(fetchArgs, []string{"--prune", "roundtable"})
	if m.isShallow() {
		args = append(args, "--unshallow")
	}
	for _, ref := range refs {
		if commitIDPattern.MatchString(ref) {
			args = append(args, ref+":"+fetchedRefPrefix+ref)
		} else { // with a glob, a missing ref does not fail the fetch
			args = append(args, "+"+ref+"*:"+fetchedRefPrefix+ref+"*")
		}
	}

	timeoutCtx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	cmd := fetchRepository.newCommand(timeoutCtx, args...)
	// In a new session, ssh has no terminal to prompt on and is killed together with git.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// Use a file: a pipe would not reach EOF, because a multiplexed ssh connection outlives git.
	output, err := os.CreateTemp(m.dir, "fetch-")
	if err != nil {
		return err
	}
	defer output.Close()
	_ = os.Remove(output.Name()) // unlink immediately, because stderr can contain credentials
	cmd.Stderr = output
	if cmd.Run() == nil {
		return nil
	}
	stderr, _ := io.ReadAll(io.NewSectionReader(output, 0, 1<<20))
	if strings.Contains(string(stderr), "not our ref") {
		return nil
	}
	reason := extractFetchReason(p.secrets.Redact(string(stderr)), listCredentials(slices.Concat(globalSettings, localSettings, []string{r.url})))
	return cmp.Or(ctx.Err(), rt.UserErrorf("Fetching from remote %s of project %s failed%s.%s Check that `git fetch %[1]s` works there as the bot's user, with no prompt.",
		r.name, p.name, describeFetchFailure(string(stderr), timeoutCtx.Err() != nil), reason))
}
