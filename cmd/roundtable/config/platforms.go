package config

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
)

var (
	adminIDPattern   = regexp.MustCompile(`^(slack|discord):[A-Z0-9_]+$`)
	channelIDPattern = regexp.MustCompile(`^[A-Z0-9_]+$`)
	discordIDPattern = regexp.MustCompile(`^[0-9]+$`)
)

// Slack configures the Slack adapter, which is enabled if BotToken is set. It then requires AppToken, SigningSecret, or both.
type Slack struct {
	APIURL string // with a trailing slash
	// RateLimitMultiplier scales the platform's documented rate limits.
	RateLimitMultiplier float64
	BotToken            string
	AppToken            string
	SigningSecret       string
}

// Discord configures the Discord adapter, which is enabled if Token is set.
type Discord struct {
	APIURL string // no trailing slash
	// RateLimitMultiplier scales the platform's documented rate limits.
	RateLimitMultiplier float64
	Guilds              []string
	Roles               []string
	Token               string
}

// CheckPlatforms returns an error for swapped or incomplete tokens. Load does not check them, because only commands that connect
// to a platform need them.
func (c Config) CheckPlatforms() error {
	switch s := c.Slack; {
	case strings.HasPrefix(s.BotToken, "xapp-"):
		return errors.New("SLACK_BOT_TOKEN: holds an app token (xapp-…), which belongs in SLACK_APP_TOKEN; a bot token starts with xoxb-")
	case strings.HasPrefix(s.AppToken, "xoxb-"):
		return errors.New("SLACK_APP_TOKEN: holds a bot token (xoxb-…), which belongs in SLACK_BOT_TOKEN; an app token starts with xapp-")
	case s.BotToken != "" && s.AppToken+s.SigningSecret == "":
		return errors.New("SLACK_BOT_TOKEN: needs SLACK_APP_TOKEN (for Socket Mode) or SLACK_SIGNING_SECRET (for HTTP) beside it")
	case s.BotToken == "" && s.AppToken+s.SigningSecret != "":
		return errors.New("SLACK_BOT_TOKEN: is empty, and SLACK_APP_TOKEN or SLACK_SIGNING_SECRET is of no use without it")
	}
	return nil
}

func readSlack(t *table) Slack {
	return Slack{
		APIURL:              cmp.Or(t.getSetting("api_url").asURL(), "https://slack.com/api") + "/",
		RateLimitMultiplier: t.getSetting("pace").asPositiveNumber(1),
		BotToken:            t.doc.getEnvSetting("SLACK_BOT_TOKEN").asString(),
		AppToken:            t.doc.getEnvSetting("SLACK_APP_TOKEN").asString(),
		SigningSecret:       t.doc.getEnvSetting("SLACK_SIGNING_SECRET").asString(),
	}
}

func readDiscord(t *table) Discord {
	return Discord{
		APIURL:              cmp.Or(t.getSetting("api_url").asURL(), "https://discord.com"),
		RateLimitMultiplier: t.getSetting("pace").asPositiveNumber(1),
		Guilds:              t.getSetting("guilds").asStringList(discordIDPattern, `a server's id, such as "123", not its name`),
		Roles:               t.getSetting("roles").asStringList(discordIDPattern, `a role's id, such as "123", not its name`),
		Token:               t.doc.getEnvSetting("DISCORD_BOT_TOKEN").asString(),
	}
}
