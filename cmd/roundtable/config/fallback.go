package config

import (
	"slices"
	"strings"
)

// resolveFallbacks sets the Fallback of each engine from settings, which has one entry per declared engine, and rejects cycles.
func resolveFallbacks(settings map[string]setting, engines map[string]Engine) {
	declared := listSortedKeys(settings)
	for _, name := range declared {
		s := settings[name]
		if _, isText := s.value.(string); s.value == nil || isText && s.asString() == "" {
			continue
		} else if !isText {
			s.addErrorf("must be an engine's name in quotes")
			continue
		}
		engine := engines[name]
		engine.Fallback = resolveEngine(s, engines, declared)
		engines[name] = engine
		// The previously resolved fallbacks are acyclic, so any new cycle includes name.
		chain := []string{name}
		for next := engine.Fallback; next != ""; next = engines[next].Fallback {
			if slices.Contains(chain, next) {
				s.addErrorf("forms a cycle: %s", strings.Join(append(chain, next), " -> "))
				engine.Fallback = ""
				engines[name] = engine
				break
			}
			chain = append(chain, next)
		}
	}
}
