// Package toolloop runs a turn on a model API: it alternates model calls and file tools, fits both to the context
// window, prices the tokens and classifies errors. A Client supplies the vendor's wire format.
package toolloop

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"roundtable/bot/turns"
	"roundtable/rt"
)

// Values of Config.Cloud.
const (
	CloudBedrock = "bedrock"
	CloudVertex  = "vertex"
)

// Config specifies the server, model and credentials of an engine.
type Config struct {
	// BaseURL is empty for the vendor's default. Its query string is appended to every request.
	BaseURL string
	Model   string
	APIKey  string
	// KeyEnv is the environment variable that APIKey was read from. It is used only in error messages.
	KeyEnv string
	// Cloud is CloudBedrock, CloudVertex or empty. If it is set, the cloud's default credentials are used.
	Cloud, Region, CloudProject string
	// Effort is none, minimal, low, medium, high, xhigh, max, or empty for the model's default.
	Effort string
	// ContextTokens, if non-zero, overrides the size of the context window.
	ContextTokens int
	Price         PriceOverride
	Headers       map[string]string
	// DisableTools declares that the server does not support tools for this model.
	DisableTools bool
	// AcceptsImages, if non-nil, overrides the image capability from the catalog or the server.
	AcceptsImages *bool
}

// SchemaMode is how an API combines an answer schema with tools. Without tools, the schema is always sent as such.
type SchemaMode int

const (
	// SchemaWithTools sends the schema with every call.
	SchemaWithTools SchemaMode = iota
	// SchemaAfterTools repeats the last call with the schema and without tools, unless its answer is already JSON.
	SchemaAfterTools
	// SchemaAsTool declares a tool whose arguments are the answer. An answer in plain text is accepted too.
	SchemaAsTool
)

// Traits are the properties of an API that the loop depends on.
type Traits struct {
	// Providers lists the IDs of the catalog's providers in which to find the model, in order of precedence.
	Providers []string
	// CacheRates applies where neither the catalog nor the config has a cache price.
	CacheRates CacheRates
	SchemaMode SchemaMode
	// IsGeneric is set for a protocol that many servers implement partially, without declaring their capabilities. The loop then
	// detects truncated prompts, and omits features that the server rejects.
	IsGeneric bool
	// IsSelfDescribing is set if Client.DescribeModel is called even when the context window is known.
	IsSelfDescribing bool
	// IsFree is set if the model runs on the operator's own hardware, so that its list price is zero.
	IsFree bool
	// ContextRemedy is the operator's instruction for increasing the context window, as a sentence without its period.
	ContextRemedy string
}

const (
	describeTimeout = 5 * time.Second
	checkTimeout    = 15 * time.Second
)

// Engine implements turns.Engine. It is safe for concurrent use.
type Engine struct {
	config Config
	traits Traits
	client Client

	getCatalogModel func() Model
	describedModel  atomic.Pointer[Model]
	// Set after a generic server rejects the feature, so that later turns omit it.
	toolsUnsupported, schemaUnsupported atomic.Bool
}

// New returns an Engine that calls client. It does not contact the server.
func New(config Config, traits Traits, client Client) *Engine {
	return &Engine{config: config, traits: traits, client: client, getCatalogModel: sync.OnceValue(func() Model {
		return findCatalogModel(config, traits.Providers)
	})}
}

// resolveModel merges the Model properties from the config, the catalog and the server, in that order of precedence.
func (e *Engine) resolveModel(ctx context.Context) Model {
	model := e.getCatalogModel()
	model.ContextTokens = cmp.Or(e.config.ContextTokens, model.ContextTokens)
	if model.ContextTokens == 0 || e.traits.IsSelfDescribing {
		model = model.withDefaults(e.describeModel(ctx))
	}
	model.LacksTools = model.LacksTools || e.config.DisableTools
	return model
}

// describeModel returns the server's description of the model, or a zero Model on error: the model call reports
// the error if it persists. The result is cached unless the error is transient.
func (e *Engine) describeModel(ctx context.Context) Model {
	if cached := e.describedModel.Load(); cached != nil {
		return *cached
	}
	timeoutCtx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	model, err := e.client.DescribeModel(timeoutCtx)
	if _, isPermanent := errors.AsType[*turns.Failure](err); err == nil || (isPermanent || isClientError(err)) && !e.traits.IsSelfDescribing {
		e.describedModel.Store(&model)
	}
	return model
}

// Check verifies, without a model call, that the server responds, accepts the credentials and has the model.
// An error includes the remediation.
func (e *Engine) Check(ctx context.Context) error {
	timeoutCtx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, err := e.client.DescribeModel(timeoutCtx); err != nil {
		return e.classifyError(ctx, err)
	}
	return nil
}

// CheckToolCall verifies, with a billed turn, that the model can read a one-line file and repeat its content.
func (e *Engine) CheckToolCall(ctx context.Context) (rt.Usage, error) {
	dir, err := os.MkdirTemp("", "roundtable-doctor-")
	if err != nil {
		return rt.Usage{}, fmt.Errorf("creating the check directory: %w", err)
	}
	defer os.RemoveAll(dir)
	code := rand.Text()[:8]
	if err := os.WriteFile(filepath.Join(dir, "code.txt"), []byte(code+"\n"), 0o600); err != nil {
		return rt.Usage{}, fmt.Errorf("writing the check file: %w", err)
	}
	request := turns.Request{Prompt: "Read the file code.txt with the read tool, and reply with only its content.", Dir: dir}
	result, err := e.Run(ctx, request, func(turns.Progress) {})
	switch {
	case err != nil:
	case result.NoAccess != "":
		err = fmt.Errorf("the model cannot read files: %s", result.NoAccess)
	case !strings.Contains(result.Text, code):
		err = fmt.Errorf("the model did not return the file's content, but %q: choose a model that supports tools", e.config.SanitizeMessage(result.Text))
	}
	return result.Usage, err
}
