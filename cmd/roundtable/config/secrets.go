package config

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
)

// listSecretEnvVars returns the credential variables that the engines and the database driver read directly.
func listSecretEnvVars() []string {
	names := []string{"PGPASSWORD"}
	for _, kind := range engineKinds {
		names = append(names, kind.credentialVars...)
	}
	return names
}

// urlPasswordPattern captures a URL's undecoded password, in the userinfo or the query.
var urlPasswordPattern = regexp.MustCompile(`://[^:/?#]*:([^/?#]*)@|[?&](?:ssl)?password=([^&#]*)`)

// ListSecrets returns every configured token, key and password, longest first, so that replacing them in order leaves no partial
// secret.
func (c Config) ListSecrets() []string {
	secrets := append([]string{c.APIToken, c.Slack.BotToken, c.Slack.AppToken, c.Slack.SigningSecret, c.Discord.Token}, c.envSecrets...)
	urls := []string{c.Database, c.Slack.APIURL, c.Discord.APIURL}
	for _, e := range c.Engines {
		secrets = append(append(secrets, e.APIKey), e.listHeaderSecrets()...)
		urls = append(urls, e.BaseURL)
	}
	for _, u := range urls {
		for _, match := range urlPasswordPattern.FindAllStringSubmatch(u, -1) {
			inUser, _ := url.PathUnescape(match[1])
			inQuery, _ := url.QueryUnescape(match[2])
			secrets = append(secrets, match[1], match[2], inUser, inQuery)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return s == "" })
}
