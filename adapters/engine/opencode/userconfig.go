package opencode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"roundtable/bot/turns"
)

// configFiles lists the global configuration files, relative to HOME. A later one overrides an earlier one.
var configFiles = []string{".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"}

// loadUserConfig returns the user's configFiles without their MCP servers, and the model: engineModel, else the
// configured one, else the last one selected. With none it fails, because opencode would choose a hosted model.
func loadUserConfig(home, engineModel string) (files map[string]string, model string, err error) {
	paths, files := buildSymlinks(home), map[string]string{}
	for _, name := range configFiles {
		var fields map[string]json.RawMessage
		var settings struct{ Model string }
		if readJSONC(paths[name], &fields) != nil || readJSONC(paths[name], &settings) != nil {
			return nil, "", &turns.Failure{Cause: fmt.Sprintf("opencode's global %s is unreadable or is not valid JSONC.", filepath.Base(name))}
		}
		if fields == nil {
			continue
		}
		delete(fields, "mcp")
		content, err := json.Marshal(fields)
		if err != nil {
			return nil, "", err
		}
		files[name], model = string(content), cmp.Or(settings.Model, model)
	}
	model = cmp.Or(engineModel, model)
	var state struct {
		Recent []struct{ ProviderID, ModelID string }
	}
	if model == "" && readJSONC(paths[".local/state/opencode/model.json"], &state) == nil && len(state.Recent) > 0 {
		model = state.Recent[0].ProviderID + "/" + state.Recent[0].ModelID
	}
	if !strings.Contains(model, "/") {
		return nil, "", &turns.Failure{Cause: "opencode has no model: set the engine's model as provider/model. `opencode models` lists them."}
	}
	return files, model, nil
}

// readJSONC decodes the file at path into target. A missing or empty file leaves target unchanged.
func readJSONC[T any](path string, target *T) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	// hujson requires a newline after a final line comment.
	if content, err = hujson.Standardize(append(content, '\n')); err != nil {
		return err
	}
	return json.Unmarshal(content, target)
}
