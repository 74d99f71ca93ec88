package toolloop_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/toolloop"
	"roundtable/internal/testutil/vendorfake"
)

// setUnrelatedEnvironment sets every variable that an SDK reads by default to a value that must not be used.
func setUnrelatedEnvironment(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a base URL from the environment was used for %s", r.URL.Path)
	}))
	t.Cleanup(server.Close)
	t.Setenv("HOME", t.TempDir())
	for _, name := range []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "OLLAMA_HOST"} {
		t.Setenv(name, server.URL)
	}
	for _, name := range []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID",
		"GEMINI_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_GENAI_API_VERSION",
	} {
		t.Setenv(name, "unrelated")
	}
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Custom: unrelated")
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Custom: unrelated")
	t.Setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
}

// runAndGetRequest runs a turn with tools, and returns its last request.
func runAndGetRequest(t *testing.T, v vendor, config toolloop.Config) vendorfake.Request {
	engine, server := v.startEngine(t, config, respondWithReadsThenAnswer)
	require.NoError(t, engine.Check(t.Context()))
	assert.Equal(t, []string{"orders.go"}, runTurn(t, engine, newProjectRequest(t)).FilesRead)
	request := server.Requests()[1]
	assert.NotContains(t, fmt.Sprint(request.URL, request.Header), "unrelated")
	return request
}

func TestSDKsIgnoreEnvironment(t *testing.T) {
	setUnrelatedEnvironment(t)
	forEachVendor(t, func(t *testing.T, v vendor) {
		assert.Empty(t, runAndGetRequest(t, v, toolloop.Config{}).Header.Get("Authorization"))
	})
}

func TestAzureGetsItsQueryAndKeyHeader(t *testing.T) {
	request := runAndGetRequest(t, vendors[2], toolloop.Config{BaseURL: "/?api-version=preview", APIKey: testKey})
	assert.Equal(t, "/v1/responses?api-version=preview", request.URL.String())
	assert.Equal(t, testKey, request.Header.Get("Api-Key"))
}

func TestBedrockRequestsAreSigned(t *testing.T) {
	setUnrelatedEnvironment(t)
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "AKIDTEST", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_BEARER_TOKEN_BEDROCK": "",
	} {
		t.Setenv(name, value)
	}
	v := vendor{protocol: vendorfake.Anthropic, model: "us.anthropic.claude-sonnet-4-5-20250929-v1:0"}
	config := toolloop.Config{Cloud: toolloop.CloudBedrock, Region: "us-east-1", Effort: "low"}
	request := runAndGetRequest(t, v, config)
	assert.Equal(t, v.model, request.Model)
	assert.Regexp(t, `^AWS4-HMAC-SHA256 Credential=AKIDTEST/\d+/us-east-1/bedrock/`, request.Header.Get("Authorization"))

	config.APIKey = testKey
	assert.Equal(t, "Bearer "+testKey, runAndGetRequest(t, v, config).Header.Get("Authorization"))
}

func TestVertexRequestsUseDefaultCredentials(t *testing.T) {
	setUnrelatedEnvironment(t)
	tokenServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"vertex-token","token_type":"Bearer","expires_in":3600}`)
	}))
	defer tokenServer.Close()
	credentials, err := json.Marshal(map[string]string{
		"type": "external_account_authorized_user", "client_id": "id", "client_secret": "secret", "refresh_token": "refresh", "token_url": tokenServer.URL,
	})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "credentials.json")
	require.NoError(t, os.WriteFile(path, credentials, 0o600))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)

	config := toolloop.Config{Cloud: toolloop.CloudVertex, Region: "europe-west1", CloudProject: "shop"}
	for _, v := range []vendor{{protocol: vendorfake.Anthropic, model: "claude-sonnet-4-5@20250929"}, vendors[4]} {
		request := runAndGetRequest(t, v, config)
		assert.Equal(t, v.model, request.Model)
		assert.Contains(t, request.URL.Path, "/projects/shop/locations/europe-west1/")
		assert.Equal(t, "Bearer vertex-token", request.Header.Get("Authorization"))
	}

	require.NoError(t, os.WriteFile(path, []byte("{}"), 0o600))
	engine, _ := vendors[4].startEngine(t, config, respondWithReadsThenAnswer)
	assert.Contains(t, runFailingTurn(t, engine, newProjectRequest(t)).Cause, "Cannot sign in to vertex")
}
