package config

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"roundtable/adapters/engine/openai"
	"roundtable/adapters/engine/toolloop"
)

// APIOptions contains the config keys that apply only to model API engines.
type APIOptions struct {
	API                         openai.API
	Cloud, Region, CloudProject string
	Effort                      string
	ContextTokens               int
	Price                       toolloop.PriceOverride
	Headers                     map[string]string
	DisableTools                bool
	// AcceptsImages is nil unless the config overrides the model catalog.
	AcceptsImages *bool
}

var (
	cloudKeys = []string{"cloud", "region", "cloud_project"}
	// apiOptionKeys are the keys of APIOptions.
	apiOptionKeys = append([]string{"api", "effort", "context_tokens", "price", "headers", "tools", "images"}, cloudKeys...)

	// The region and the project become part of a URL.
	regionPattern       = regexp.MustCompile(`^[a-z0-9-]+$`)
	cloudProjectPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
)

func readAPIOptions(t *table, e Engine) APIOptions {
	tools := t.getSetting("tools")
	o := APIOptions{
		API:           openai.API(t.getSetting("api").asEnum(string(openai.Responses), string(openai.Chat))),
		Effort:        t.getSetting("effort").asEnum("none", "minimal", "low", "medium", "high", "xhigh", "max"),
		ContextTokens: t.getSetting("context_tokens").asPositiveInt(0),
		Price:         readPrice(t.getSetting("price")),
		Headers:       readHeaders(t.getSetting("headers")),
		DisableTools:  !tools.asBool() && !tools.isEmpty(),
	}
	if images := t.getSetting("images"); !images.isEmpty() {
		o.AcceptsImages = new(images.asBool())
	}
	cloud, region, project := t.getSetting("cloud"), t.getSetting("region"), t.getSetting("cloud_project")
	clouds := e.findKind().clouds
	if len(clouds) == 0 {
		return o
	}
	o.Cloud = cloud.asEnum(clouds...)
	o.Region = readCloudValue(region, o.Cloud != "", regionPattern, `a region, such as "us-east-1" or "global"`)
	o.CloudProject = readCloudValue(project, o.Cloud == toolloop.CloudVertex, cloudProjectPattern, "the ID of a Google Cloud project")
	switch apiKeyEnv := t.peekSetting("api_key_env"); {
	case o.Cloud == "" && e.BaseURL == "":
		apiKeyEnv.requireValue("the name of the variable that holds the API key")
	case o.Cloud == toolloop.CloudVertex && !apiKeyEnv.isEmpty():
		apiKeyEnv.addErrorf("is not used with cloud = %q, which uses application default credentials", o.Cloud)
	}
	return o
}

// readCloudValue returns a value that must match pattern if isUsed, and be absent otherwise.
func readCloudValue(s setting, isUsed bool, pattern *regexp.Regexp, description string) string {
	value := s.asString()
	switch {
	case isUsed && !pattern.MatchString(value):
		s.addErrorf("must be %s", description)
	case !isUsed && value != "":
		s.addErrorf("is not used with this engine's cloud setting")
	}
	return value
}

func readPrice(s setting) toolloop.PriceOverride {
	t := s.asTable()
	readRate := func(key string) *float64 {
		rate := t.getSetting(key)
		value := math.NaN()
		switch number := rate.value.(type) {
		case nil:
			return nil
		case int64:
			value = float64(number)
		case float64:
			value = number
		}
		if value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
			rate.addErrorf("must be dollars per million tokens, 0 or more, without quotes")
		}
		return &value
	}
	return toolloop.PriceOverride{Input: readRate("input"), CachedInput: readRate("cached_input"), CacheWrite: readRate("cache_write"), Output: readRate("output")}
}

// readHeaders omits the values from its errors, because they may be credentials.
func readHeaders(s setting) (headers map[string]string) {
	t := s.asTable()
	for _, name := range listSortedKeys(t.values) {
		header := t.getSetting(name)
		if headers == nil {
			headers = map[string]string{}
		}
		if headers[name] = header.asString(); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(headers[name]) {
			header.addErrorf("is not a valid HTTP header")
		}
	}
	return headers
}

var credentialHeaderPattern = regexp.MustCompile(`(?i)auth|key|token|secret|password|cookie`)

// listHeaderSecrets returns the values of the headers whose names suggest a credential.
func (o APIOptions) listHeaderSecrets() (secrets []string) {
	for name, value := range o.Headers {
		if credentialHeaderPattern.MatchString(name) {
			secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
		}
	}
	return secrets
}

// newAPIKind returns the row of engineKinds for a model API, with the unused keys that all of them share.
func newAPIKind(kind engineKind) engineKind {
	kind.unusedKeys = append(kind.unusedKeys, "command", "file")
	if len(kind.clouds) == 0 {
		kind.unusedKeys = slices.Concat(kind.unusedKeys, cloudKeys)
	}
	if kind.name != KindOpenAI {
		kind.unusedKeys, kind.isNativeAPI = append(kind.unusedKeys, "api"), true
	}
	return kind
}

func (e Engine) buildAPIConfig() toolloop.Config {
	return toolloop.Config{
		BaseURL: e.BaseURL, Model: e.Model, APIKey: e.APIKey, KeyEnv: e.APIKeyEnv,
		Cloud: e.Cloud, Region: e.Region, CloudProject: e.CloudProject,
		Effort: e.Effort, ContextTokens: e.ContextTokens, Price: e.Price, Headers: e.Headers, DisableTools: e.DisableTools,
		AcceptsImages: e.AcceptsImages,
	}
}
