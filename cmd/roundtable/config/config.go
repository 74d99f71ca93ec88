// Package config reads roundtable.toml and the environment. It reports all validation errors together, each with its file, line
// and key, or its environment variable.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// DefaultFile is the path that Load reads if none is given.
const DefaultFile = "roundtable.toml"

// Config is a validated configuration, with defaults applied and absolute paths.
type Config struct {
	Database        string // a SQLite file or a PostgreSQL URL
	ListenAddress   string
	PublicURL       string // base URL for guests; empty, or without a trailing slash
	APIToken        string // the operator's bearer token, or empty
	MaxHistoryChars int
	Admins          []string // such as "slack:U123"
	BudgetTokens    int
	DailyTokenLimit int
	BudgetUSD       float64 // 0 if there is no limit
	DailyUSDLimit   float64 // 0 if there is no limit
	Mode            string  // empty to derive it from the participants
	TurnTimeout     time.Duration
	MaxRounds       int
	EmbeddingEngine string // the name of an engine whose kind supports embeddings, or empty
	// RetentionDays is how long transcripts are kept. 0 keeps everything.
	RetentionDays int
	// Instructions is added to every participant's prompt.
	Instructions string

	Slack        Slack
	Discord      Discord
	Engines      map[string]Engine
	Participants []Participant // in speaking order
	Projects     map[string]Project
	Channels     map[string]Channel // by channel ID

	// envSecrets contains the values of the variables from listSecretEnvVars.
	envSecrets []string
	// concurrencyOverride, if non-zero, replaces every engine's Concurrency.
	concurrencyOverride int
}

// Project is a git checkout that participants may read.
type Project struct {
	Path     string
	Channels []string // channel IDs, or "LOCAL" for the web page and the API
	// AllowExternalUsers permits access from externally shared channels.
	AllowExternalUsers bool
	// AllowImplement permits participants to edit a working copy.
	AllowImplement bool
	// ShareRecords makes the project's records searchable from all of its Channels.
	ShareRecords bool
	// Instructions is added to participants' prompts. InstructionFiles are read from the default branch as material.
	Instructions     string
	InstructionFiles []string
	// ReadsUpstream makes participants read the upstream branch through the mirror, instead of the checkout's HEAD.
	ReadsUpstream bool
}

// Load reads the file at path. An empty path means ./roundtable.toml if that
// exists, and otherwise the defaults.
func Load(path string, getenv func(string) string) (Config, error) {
	file := cmp.Or(path, DefaultFile)
	data, err := os.ReadFile(file)
	if err != nil && (path != "" || !errors.Is(err, fs.ErrNotExist)) {
		return Config{}, fmt.Errorf("reading the configuration: %w", err)
	}
	root, err := parseDocument(file, data, getenv)
	if err != nil {
		return Config{}, err
	}
	c := readConfig(root)
	if err := root.doc.collectErrors(); err != nil {
		return Config{}, err
	}
	return c, nil
}

func readConfig(root *table) Config {
	c := Config{
		Database:        parseDatabase(root.getSetting("database").withEnvOverride("ROUNDTABLE_DATABASE")),
		ListenAddress:   parseListenAddress(root.getSetting("listen").withEnvOverride("ROUNDTABLE_LISTEN")),
		PublicURL:       parsePublicURL(root.getSetting("public_url")),
		APIToken:        parseAPIToken(root.doc.getEnvSetting("ROUNDTABLE_API_TOKEN")),
		MaxHistoryChars: root.getSetting("history_chars").asPositiveInt(6000),
		Admins:          root.getSetting("admins").asStringList(adminIDPattern, `a platform and a user id, such as "slack:U123" or "discord:123"`),
		BudgetTokens:    root.getSetting("budget_tokens").asPositiveInt(2_000_000),
		DailyTokenLimit: root.getSetting("daily_tokens").asPositiveInt(50_000_000),
		BudgetUSD:       root.getSetting("budget_usd").asPositiveNumber(0),
		DailyUSDLimit:   root.getSetting("daily_usd").asPositiveNumber(0),
		Mode:            root.getSetting("mode").withEnvOverride("ROUNDTABLE_MODE").asEnum("sequential", "deliberative", "crosscheck"),
		TurnTimeout:     root.getSetting("turn_timeout").withEnvOverride("ROUNDTABLE_TURN_TIMEOUT").asDuration(15 * time.Minute),
		MaxRounds:       root.getSetting("max_rounds").withEnvOverride("ROUNDTABLE_MAX_ROUNDS").asPositiveInt(20),
		RetentionDays:   root.getSetting("retention_days").asIntAtLeast(0, 0),
		Slack:           readSlack(root.getSetting("slack").asTable()),
		Discord:         readDiscord(root.getSetting("discord").asTable()),
		Engines:         map[string]Engine{},
		Projects:        map[string]Project{},
		Channels:        readChannels(root.getSetting("channels")),
	}
	fallbacks := map[string]setting{}
	for name, t := range root.getSetting("engines").iterateNamedTables() {
		c.Engines[name], fallbacks[name] = readEngine(name, t), t.getSetting("fallback")
	}
	c.EmbeddingEngine = parseEmbeddingEngine(root.getSetting("embedding"), c.Engines)
	c.Participants = readParticipants(root.getSetting("participants").asTableList(), c.Engines)
	resolveFallbacks(fallbacks, c.Engines)
	for name, t := range root.getSetting("projects").iterateNamedTables() {
		c.Projects[name] = readProject(t)
	}
	c.Instructions = root.getSetting("instructions").asString()

	c.concurrencyOverride = root.doc.getEnvSetting("ROUNDTABLE_CONCURRENCY").asPositiveInt(0)
	for name, e := range c.Engines {
		c.Engines[name] = c.WithDefaults(e)
	}
	for _, name := range listSecretEnvVars() {
		c.envSecrets = append(c.envSecrets, root.doc.getEnvSetting(name).asString())
	}
	return c
}

var relativePathPattern = regexp.MustCompile(`^[^/~]`)

func readProject(t *table) Project {
	return Project{
		Path:               t.getSetting("path").requireValue("the folder of a git checkout").asPath(),
		Channels:           t.getSetting("channels").asStringList(channelIDPattern, `a channel's id, such as "C123", not its name; or "LOCAL"`),
		AllowExternalUsers: t.getSetting("outsiders").asBool(),
		AllowImplement:     t.getSetting("implement").asBool(),
		ShareRecords:       t.getSetting("share_records").asBool(),
		Instructions:       t.getSetting("instructions").asString(),
		InstructionFiles:   t.getSetting("instruction_files").asStringList(relativePathPattern, `a path from the project's root, such as "AGENTS.md"`),
		ReadsUpstream:      t.getSetting("read_upstream").asBool(),
	}
}

// connectionStringPattern matches a URL or PostgreSQL's "host=… password=…" form.
var connectionStringPattern = regexp.MustCompile(`^\w[\w+]+:/|\b(host|dbname|password) *=`)

// parseDatabase omits the value from errors, because it may contain a password.
func parseDatabase(s setting) string {
	text := s.asString()
	switch {
	case text == "":
		return s.doc.resolvePath("roundtable.db")
	case !connectionStringPattern.MatchString(text):
		return s.asPath()
	case !isURL(text, "postgres", "postgresql"):
		s.addErrorf("must be a file's path, or a URL such as postgres://user:password@host/name with special characters percent-encoded")
	}
	return text
}

func parseListenAddress(s setting) string {
	address := cmp.Or(s.asString(), "127.0.0.1:8787")
	_, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		s.addErrorf(`must be a host and a port, such as "127.0.0.1:8787"`)
	}
	return address
}

// parsePublicURL validates the base URL that is given to guests with paths appended.
func parsePublicURL(s setting) string {
	address := s.asURL()
	if strings.ContainsAny(address, "@?#") {
		s.addErrorf(`must have no password, query or fragment, as in "https://roundtable.example.com"`)
	}
	return address
}

const minTokenChars = 8

func parseAPIToken(s setting) string {
	token := s.asString()
	if token != "" && utf8.RuneCountInString(token) < minTokenChars {
		s.addErrorf("must be at least %d characters; leave it unset to have one generated", minTokenChars)
	}
	return token
}

func parseEmbeddingEngine(s setting, engines map[string]Engine) string {
	name := s.asString()
	if name != "" && !engines[name].findKind().canEmbed {
		embeddingEngines := slices.DeleteFunc(listSortedKeys(engines), func(n string) bool { return !engines[n].findKind().canEmbed })
		kinds := listKindNames(func(k engineKind) bool { return k.canEmbed })
		s.addErrorf(`must name an engine of kind "%s"%s`, strings.Join(kinds, `" or "`), formatSuggestion(name, embeddingEngines))
	}
	return name
}
