package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/toolloop"
	"roundtable/cmd/roundtable/config"
)

func loadEngineConfig(t *testing.T, text string) (config.Config, error) {
	path := filepath.Join(t.TempDir(), "roundtable.toml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return config.Load(path, func(name string) string { return map[string]string{"MODEL_KEY": "key"}[name] })
}

func TestAPIOptionsAreRead(t *testing.T) {
	cfg, err := loadEngineConfig(t, `[engines.anthropic]
		model = "m"
		cloud = "vertex"
		region = "global"
		cloud_project = "shop"
		effort = "High"
		context_tokens = 9000
		tools = false
		price = {input = 3, output = 0.0}
		headers = {X-Team = "shop", Proxy-Authorization = "Bearer gateway-token"}`)
	require.NoError(t, err)
	assert.Equal(t, config.APIOptions{
		Cloud: "vertex", Region: "global", CloudProject: "shop", Effort: "high", ContextTokens: 9000, DisableTools: true,
		Price:   toolloop.PriceOverride{Input: new(3.0), Output: new(0.0)},
		Headers: map[string]string{"X-Team": "shop", "Proxy-Authorization": "Bearer gateway-token"},
	}, cfg.Engines["anthropic"].APIOptions)
	assert.Equal(t, []string{"gateway-token"}, cfg.ListSecrets())
}

func TestEngineNamedAfterVendorWithBaseURLIsOpenAICompatible(t *testing.T) {
	for _, name := range []string{"ollama", "google", "anthropic"} {
		cfg, err := loadEngineConfig(t, "[engines."+name+"]\nbase_url = 'http://127.0.0.1:1/v1'")
		require.NoError(t, err)
		assert.Equal(t, config.KindOpenAI, cfg.Engines[name].Kind)
	}
}

func TestInvalidAPIOptionsAreRejected(t *testing.T) {
	const ollama, anthropic = "kind = 'ollama'\nmodel = 'm'\n", "kind = 'anthropic'\nmodel = 'm'\n"
	for text, expected := range map[string]string{
		"api_key_env = 'MODEL_KEY'":          "base_url: is missing",
		"kind = 'openai'":                    "base_url: is missing",
		"kind = 'ollama'":                    "model: is missing",
		"kind = 'claude'\neffort = 'high'":   "effort: is not used",
		"kind = 'google'\ncloud = 'bedrock'": `cloud: cannot be "bedrock"`,

		anthropic:                         "api_key_env: is missing",
		anthropic + "cloud = 'bedrock'":   "region: must be a region",
		anthropic + "region = 'global'":   "region: is not used",
		ollama + "api = 'chat'":           "api: is not used",
		ollama + "cloud = 'vertex'":       "cloud: is not used",
		ollama + "effort = 'hihg'":        `did you mean "high"`,
		ollama + "price = {input = -1}":   "price.input: must be dollars",
		ollama + "price = {inptu = 1}":    `did you mean "input"`,
		ollama + "headers = {'a b' = ''}": "is not a valid HTTP header",

		anthropic + "cloud = 'bedrock'\nregion = 'a.test/'": "region: must be a region",
		anthropic + "cloud = 'vertex'\nregion = 'global'":   "cloud_project: must be",
	} {
		_, err := loadEngineConfig(t, "[engines.a]\n"+text)
		assert.ErrorContains(t, err, expected, text)
	}
}
