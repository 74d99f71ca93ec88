package toolloop

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

// Model holds the known properties of a model. A zero field means unknown.
type Model struct {
	ContextTokens, MaxOutputTokens int
	Price                          *Price
	LacksTools, LacksReasoning     bool
	AcceptsImages                  bool
}

// withDefaults fills the unknown limits and capabilities of m from defaults.
func (m Model) withDefaults(defaults Model) Model {
	return Model{
		ContextTokens:   cmp.Or(m.ContextTokens, defaults.ContextTokens),
		MaxOutputTokens: cmp.Or(m.MaxOutputTokens, defaults.MaxOutputTokens),
		Price:           m.Price,
		LacksTools:      m.LacksTools || defaults.LacksTools,
		LacksReasoning:  m.LacksReasoning || defaults.LacksReasoning,
		AcceptsImages:   m.AcceptsImages || defaults.AcceptsImages,
	}
}

var modelIDAffixPattern = regexp.MustCompile(`^models/|^([a-z-]+\.)?anthropic\.|([-@]\d{8}|-\d{4}-\d\d-\d\d)?(-v\d+(:\d+)?)?$`)

// NormalizeModelID removes a cloud's prefix and the snapshot date and version from id.
func NormalizeModelID(id string) string { return modelIDAffixPattern.ReplaceAllString(id, "") }

// findCatalogModel returns the catalog's entry for config.Model, or a zero Model. A provider whose API is at the host of
// config.BaseURL replaces providerIDs, because a reseller has its own prices.
func findCatalogModel(config Config, providerIDs []string) Model {
	if len(providerIDs) == 0 {
		return Model{}
	}
	catalog := embedded.GetAll()
	var atHost, byID []catwalk.Model
	host := ParseHostname(config.BaseURL)
	for _, provider := range catalog {
		if host != "" && ParseHostname(provider.APIEndpoint) == host {
			atHost = append(atHost, provider.Models...)
		}
	}
	for _, id := range providerIDs {
		if index := slices.IndexFunc(catalog, func(p catwalk.Provider) bool { return string(p.ID) == id }); index >= 0 {
			byID = append(byID, catalog[index].Models...)
		}
	}
	models := byID
	if len(atHost) > 0 {
		models = atHost
	}
	index := slices.IndexFunc(models, func(m catwalk.Model) bool { return m.ID == config.Model })
	if index < 0 {
		id := NormalizeModelID(config.Model)
		index = slices.IndexFunc(models, func(m catwalk.Model) bool { return NormalizeModelID(m.ID) == id })
	}
	if index < 0 {
		return Model{}
	}
	m := models[index]
	return Model{ContextTokens: int(m.ContextWindow), MaxOutputTokens: int(m.DefaultMaxTokens), Price: convertCatalogPrice(m), LacksReasoning: !m.CanReason, AcceptsImages: m.SupportsImages}
}

// convertCatalogPrice returns nil for an entry without a price, such as a subscription's. The catalog uses its two cache
// fields inconsistently, so a value below the input price is taken as the read price, and an input value above it as the write price.
func convertCatalogPrice(m catwalk.Model) *Price {
	if m.CostPer1MIn <= 0 {
		return nil
	}
	price := &Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut}
	for _, cost := range []float64{m.CostPer1MOutCached, m.CostPer1MInCached} {
		if cost > 0 && cost < price.Input {
			price.CacheRates.Read = cost / price.Input
		}
	}
	if m.CostPer1MInCached > price.Input {
		price.CacheRates.Write = m.CostPer1MInCached / price.Input
	}
	return price
}

// ParseHostname returns the lower-case host of rawURL without its port, or "" if it has none.
func ParseHostname(rawURL string) string {
	parsed, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}

// IsOllamaCloud reports whether config names a model that Ollama runs on its own servers, at an unknown price.
func IsOllamaCloud(config Config) bool {
	return strings.HasSuffix(config.Model, "cloud") || ParseHostname(config.BaseURL) == "ollama.com"
}
