package document

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	_ "image/gif" // Registers the decoder.
	"image/jpeg"
	"image/png"
	"math"
	"slices"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // Registers the decoder.
)

const (
	// maxImageBytes and maxImageSide are the strictest vendor limits: 5 MB as base64, and 8,000 pixels.
	maxImageBytes = 3_750_000
	maxImageSide  = 8000
	// maxImagePixels limits the memory for decoding.
	maxImagePixels    = 50_000_000
	scaledImagePixels = 4_000_000
)

// Image is an image within the vendors' size limits.
type Image struct {
	MediaType     string
	Content       []byte
	Width, Height int
}

func convertImage(content []byte) (*Document, error) {
	corruptError := newError(ReasonCorrupt, "the image is truncated, corrupt or an animated WebP; save it again as PNG or JPEG")
	config, format, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil || config.Width == 0 || config.Height == 0 {
		return nil, corruptError
	}
	if int64(config.Width)*int64(config.Height) > maxImagePixels {
		return nil, newError(ReasonTooLarge, "the image is %d × %d pixels, over the limit of %d megapixels; crop it or scale it down",
			config.Width, config.Height, maxImagePixels/1_000_000)
	}
	// A vendor rejects the whole request if the pixel data is corrupt, so a valid header is not sufficient.
	source, _, err := image.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, corruptError
	}
	result := &Image{MediaType: "image/" + format, Content: content, Width: config.Width, Height: config.Height}
	// Some vendors reject an animated GIF, so a GIF is replaced by its first frame.
	if format == "gif" || len(content) > maxImageBytes || max(config.Width, config.Height) > maxImageSide {
		if result, err = scaleImage(source, format == "jpeg", findExifSegment(content)); err != nil {
			return nil, fmt.Errorf("encoding the scaled image: %w", err)
		}
	}
	return &Document{Format: FormatImage, Image: result}, nil
}

// scaleImage encodes source within the limits: as PNG if that fits and isPhoto is false, and otherwise as JPEG.
func scaleImage(source image.Image, isPhoto bool, exifSegment []byte) (*Image, error) {
	width, height := float64(source.Bounds().Dx()), float64(source.Bounds().Dy())
	for scale := min(1, maxImageSide/max(width, height), math.Sqrt(scaledImagePixels/(width*height))); ; scale *= 0.7 {
		result := &Image{MediaType: "image/png", Width: max(1, int(width*scale)), Height: max(1, int(height*scale))}
		scaled := image.NewRGBA(image.Rect(0, 0, result.Width, result.Height))
		draw.Draw(scaled, scaled.Rect, image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(scaled, scaled.Rect, source, source.Bounds(), draw.Over, nil)
		var buffer bytes.Buffer
		if !isPhoto {
			if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&buffer, scaled); err != nil {
				return nil, err
			}
			result.Content = buffer.Bytes()
		}
		if isPhoto || buffer.Len() > maxImageBytes {
			buffer.Reset()
			if err := jpeg.Encode(&buffer, scaled, &jpeg.Options{Quality: 85}); err != nil {
				return nil, err
			}
			result.MediaType, result.Content = "image/jpeg", slices.Insert(buffer.Bytes(), 2, exifSegment...)
		}
		if len(result.Content) <= maxImageBytes {
			return result, nil
		}
	}
}

// findExifSegment returns the Exif segment of the JPEG in content, which stores the image orientation, or nil.
func findExifSegment(content []byte) []byte {
	for rest := content[2:]; len(rest) >= 4 && rest[0] == 0xff; {
		length := min(len(rest), 2+int(binary.BigEndian.Uint16(rest[2:])))
		if rest[1] == 0xe1 && bytes.HasPrefix(rest[4:], []byte("Exif")) {
			return rest[:length]
		}
		rest = rest[length:]
	}
	return nil
}
