package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"roundtable/adapters/engine/cli"
	"roundtable/adapters/engine/gemini"
	"roundtable/adapters/project"
	"roundtable/bot"
	"roundtable/bot/relay"
	"roundtable/bot/turns"
	"roundtable/cmd/roundtable/config"
	"roundtable/rt"
)

// configChecker runs checks on a configuration whose default participants are already added.
type configChecker struct {
	config.Config
	callsModels bool // API engines are checked with a billed tool call
}

// listChecks returns all checks in report order.
func listChecks(cfg config.Config, file string, callsModels bool) []diagnosticCheck {
	s := configChecker{cfg, callsModels}
	checks := []diagnosticCheck{
		{"config", func(context.Context) checkResult { return checkConfigFile(file) }},
		{"database", s.checkDatabase},
		{"listen", s.checkListenAddress},
	}
	if len(cfg.Participants) == 0 {
		checks = append(checks, diagnosticCheck{"engines", func(context.Context) checkResult {
			return newCheckResult("none is configured or installed", errors.New(
				"install Ollama or an agent CLI ("+strings.Join(config.ListCLIKinds(), ", ")+"), or add [engines.NAME] to the config"))
		}})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Engines)) {
		checks = append(checks, diagnosticCheck{"engine " + name, func(ctx context.Context) checkResult { return s.checkEngine(ctx, name) }})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Projects)) {
		checks = append(checks, diagnosticCheck{"project " + name, func(ctx context.Context) checkResult { return s.checkProject(ctx, name) }})
	}
	for _, p := range listChatPlatforms(cfg) {
		checks = append(checks, diagnosticCheck{string(p.name), func(ctx context.Context) checkResult { return s.checkPlatform(ctx, p) }})
	}
	return checks
}

// checkConfigFile reports which config file was loaded.
func checkConfigFile(path string) checkResult {
	file := cmp.Or(path, config.DefaultFile)
	if _, err := os.Stat(file); err != nil {
		return newCheckResult("the defaults: there is no " + file + " here")
	}
	return newCheckResult(file)
}

func (s configChecker) checkListenAddress(ctx context.Context) checkResult {
	listener, err := net.Listen("tcp", s.ListenAddress)
	switch {
	case err == nil:
		return newCheckResult(s.ListenAddress+" is free", listener.Close())
	case errors.Is(err, syscall.EADDRINUSE) && isServing(ctx, s.ListenAddress):
		return newCheckResult(s.ListenAddress + ", where a bot is running")
	}
	return newCheckResult(s.ListenAddress, fmt.Errorf("%w: set listen in the config, or ROUNDTABLE_LISTEN, to a free address of this machine", err))
}

// isServing reports whether the local address responds to /healthz as the serve command does.
func isServing(ctx context.Context, address string) bool {
	request, err := http.NewRequest(http.MethodGet, "http://"+address+"/healthz", nil)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	response, err := new(http.Transport).RoundTrip(request.WithContext(ctx)) // with no proxy and no redirect
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 16))
	return string(body) == "ok\n"
}

func (s configChecker) checkEngine(ctx context.Context, name string) checkResult {
	e := s.Engines[name]
	engine, err := config.NewEngine(e)
	result := newCheckResult(e.FormatModelName())
	switch engine := engine.(type) {
	case *cli.Engine:
		var version string
		if version, err = engine.Check(ctx); version == "" {
			break
		}
		result.summary += ", version " + version
		if confinementErr := engine.CheckConfinement(ctx); len(s.Projects) > 0 {
			result.problems = append(result.problems, confinementErr)
		} else if confinementErr != nil {
			result.note = confinementErr.Error()
		}
		if e.Kind == gemini.Driver.Name && e.APIKey == "" && os.Getenv("GEMINI_API_KEY") == "" {
			result.note += "\n" + geminiLoginNote
		}
	case apiEngine:
		// The rest of the URL may contain a secret.
		if address, err := url.Parse(e.BaseURL); err == nil && address.Host != "" {
			result.summary += " at " + address.Host
		}
		if err = engine.Check(ctx); err == nil && name == s.EmbeddingEngine {
			err = checkEmbedding(ctx, engine.(turns.Embedder))
		} else if err == nil && s.callsModels {
			result.note, err = s.checkToolCall(ctx, engine)
		}
	default:
		if err != nil {
			err = fmt.Errorf("%w: correct the script, or the engine's file", err)
		}
	}
	result.summary, result.problems = result.summary+"; "+s.formatEngineUsers(name), slices.Insert(result.problems, 0, err)
	return result
}

const geminiLoginNote = "since 2026-06-18, Gemini CLI serves no individual accounts: use a paid key, Vertex AI or an enterprise licence"

// apiEngine is an engine for a model API.
type apiEngine interface {
	Check(context.Context) error
	CheckToolCall(context.Context) (rt.Usage, error)
}

// checkToolCall returns a note with the tokens that the check used.
func (s configChecker) checkToolCall(ctx context.Context, engine apiEngine) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.TurnTimeout)
	defer cancel()
	usage, err := engine.CheckToolCall(ctx)
	if err != nil {
		return "", fmt.Errorf("the tool call failed: %w", err)
	}
	return fmt.Sprintf("the tool call succeeded, with %d tokens", usage.Tokens()), nil
}

// checkEmbedding requests one embedding, because the model list does not indicate which models support embeddings.
func checkEmbedding(ctx context.Context, engine turns.Embedder) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if _, err := engine.EmbedTexts(ctx, []string{"roundtable"}); err != nil {
		return fmt.Errorf("%w\nit gave no embedding: choose an embedding model, or remove embedding from the config", err)
	}
	return nil
}

// formatEngineUsers lists the participants and features that use engine.
func (s configChecker) formatEngineUsers(engine string) string {
	var users []string
	for _, p := range s.Participants {
		if p.Engine == engine && p.Standby {
			users = append(users, p.Name+" (standby)")
		} else if p.Engine == engine {
			users = append(users, p.Name)
		}
	}
	if engine == s.EmbeddingEngine {
		users = append(users, "embeddings")
	}
	return "for " + cmp.Or(strings.Join(users, ", "), "nobody")
}

func (s configChecker) checkProject(ctx context.Context, name string) checkResult {
	p := s.Projects[name]
	source := newProject(s.Config, name, p.Path)
	revision, err := source.ResolveRevision(ctx, "")
	result := newCheckResult(p.Path, err)
	if err == nil {
		result.summary += fmt.Sprintf(" at %s %.7s", cmp.Or(revision.Branch, "commit"), revision.Commit)
		result.problems = s.checkDraftDirs(ctx, source, revision.Commit)
	}
	var notes []string
	if revision.Dirty {
		notes = append(notes, "it has uncommitted changes, which participants do not see")
	}
	if revision.BehindCount > 0 {
		notes = append(notes, fmt.Sprintf("its upstream is %s ahead: pull, or set read_upstream = true", rt.Pluralize(revision.BehindCount, "commit")))
	}
	if err == nil {
		if unlistedFiles := source.ListUnlistedInstructionFiles(ctx, p.InstructionFiles); len(unlistedFiles) > 0 {
			notes = append(notes, fmt.Sprintf(`participants do not get %s: under [projects.%s], set instruction_files = ["%s"]`,
				rt.JoinWithAnd(unlistedFiles), name, strings.Join(slices.Concat(p.InstructionFiles, unlistedFiles), `", "`)))
		}
		for _, path := range p.InstructionFiles {
			if _, err := source.ReadInstructionFile(ctx, path); err != nil {
				result.problems = append(result.problems, fmt.Errorf("instruction file %s: %w", path, err))
			}
		}
	}
	result.note = strings.Join(notes, "; ")
	if len(p.Channels) == 0 {
		result.problems = append(result.problems, fmt.Errorf(`no channel may read it: under [projects.%s], set channels to their ids, or to ["LOCAL"] for the page and the API`, name))
	} else {
		result.summary += "; for " + strings.Join(p.Channels, ", ")
	}
	return result
}

// checkDraftDirs checks that each participant's DraftDir exists in the snapshot of commit, which is what turns read.
func (s configChecker) checkDraftDirs(ctx context.Context, source *project.Project, commit string) (problems []error) {
	readers := slices.DeleteFunc(slices.Clone(s.Participants), func(p config.Participant) bool { return p.DraftDir == "" })
	if len(readers) == 0 {
		return nil
	}
	dir, release, err := source.OpenSnapshot(ctx, commit)
	if err != nil {
		return []error{fmt.Errorf("%w: the bot needs a cache folder that it can write to, such as XDG_CACHE_HOME", err)}
	}
	defer release()
	for _, p := range readers {
		if info, err := os.Stat(filepath.Join(dir, p.DraftDir)); err != nil || !info.IsDir() {
			problems = append(problems, fmt.Errorf("%s's evidence folder %q is not among the files that participants get: commit it, or correct evidence", p.Name, p.DraftDir))
		}
	}
	return problems
}

// checkPlatform connects p to a service that is never started.
func (s configChecker) checkPlatform(ctx context.Context, p chatPlatform) checkResult {
	if p.configErr != nil {
		return newCheckResult("its variables", p.configErr)
	} else if !p.enabled {
		return checkResult{summary: p.tokenVar + " is not set", disabled: true}
	}
	diagnose, err := p.connect(&service{
		Config:          bot.Config{Log: slog.New(slog.DiscardHandler), Platforms: map[rt.Platform]bot.PlatformBinding{}},
		readinessChecks: map[string]func(context.Context) error{},
	}, ctx, s.Config)
	if err == nil {
		return diagnose(ctx)
	}
	result := newCheckResult("not signed in", err)
	if platformErr, ok := errors.AsType[*relay.Error](err); ok && platformErr.Remediation != "" {
		result.note = platformErr.Remediation
	} else if _, unreachable := errors.AsType[net.Error](err); unreachable {
		result.note = "check the network, and api_url in the config"
	}
	return result
}
