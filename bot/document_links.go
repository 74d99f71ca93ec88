package bot

import (
	"regexp"
	"slices"
	"strings"
)

// documentLinkPattern captures the host and path of a link to a hosted document, a PDF or a Word file.
var documentLinkPattern = regexp.MustCompile(`(?i)https?://(?:www\.)?(` +
	`(?:(?:docs|drive)\.google\.com|(?:[\w-]+\.)?notion\.(?:so|site)|[\w-]+\.atlassian\.net/wiki|[\w-]+\.sharepoint\.com|1drv\.ms|onedrive\.live\.com|` +
	`paper\.dropbox\.com|dropbox\.com/(?:s|scl)|(?:[\w-]+\.)?quip\.com|coda\.io/d|[\w.-]+\.box\.com/(?:s|file|notes)|hackmd\.io|` +
	`[\w.-]+\.slack\.com/(?:docs|files|canvas))/[^\s<>()|?#"]+|[^\s<>()|?#"]+/[^\s<>()|?#"]+\.(?:pdf|docx?)\b)`)

// findDocumentLinks returns the distinct document links in text, without their schemes and queries.
func findDocumentLinks(text string) (links []string) {
	for _, match := range documentLinkPattern.FindAllStringSubmatch(text, -1) {
		if link := strings.TrimRight(match[1], ".,;:!"); !slices.Contains(links, link) {
			links = append(links, link)
		}
	}
	return links
}
