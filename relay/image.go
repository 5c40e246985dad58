package relay

import (
	"bytes"
	"image"
	"image/color"
	_ "image/gif" // A format that providers take.
	"image/jpeg"
	_ "image/png" // A format that providers take.

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // A format that providers take.
)

const (
	// smallEdge and smallBytes are within every known provider's limits.
	smallEdge  = 1568
	smallBytes = 512 << 10
	// maxImageBytes is the most that a request carries unscaled. Encoding it takes several times as much memory.
	maxImageBytes = 16 << 20
	// maxDecoded bounds the memory for decoding, in bytes.
	maxDecoded = 256 << 20

	// linkedImage is the MIME of an Image whose Data is its address.
	linkedImage = "text/uri-list"
)

// decoding lets one image be decoded at a time, since each can take hundreds of megabytes.
var decoding = make(chan struct{}, 1)

// bytesPerPixel is about what the decoder needs. For a progressive JPEG it holds all coefficients beside the picture.
func bytesPerPixel(model color.Model, format string, data []byte) int {
	const progressiveFrame = "\xff\xc2"
	switch {
	case format == "jpeg" && bytes.Contains(data, []byte(progressiveFrame)):
		return 16
	case model == color.RGBA64Model, model == color.NRGBA64Model, model == color.Gray16Model:
		return 8
	}
	return 4
}

// shrink returns a small JPEG of a large image, or false for one that cannot be decoded.
func shrink(in Image) (Image, bool) {
	size, format, err := image.DecodeConfig(bytes.NewReader(in.Data))
	if err != nil || size.Width*size.Height > maxDecoded/bytesPerPixel(size.ColorModel, format, in.Data) {
		return Image{}, false
	}
	edge := max(size.Width, size.Height, 1)
	if edge <= smallEdge && len(in.Data) <= smallBytes {
		return in, true
	}
	decoding <- struct{}{}
	defer func() { <-decoding }()
	source, _, err := image.Decode(bytes.NewReader(in.Data))
	if err != nil {
		return Image{}, false
	}
	for target := min(edge, smallEdge); ; target = target * 3 / 4 {
		small := image.NewRGBA(image.Rect(0, 0, max(size.Width*target/edge, 1), max(size.Height*target/edge, 1)))
		draw.Draw(small, small.Bounds(), image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(small, small.Bounds(), source, source.Bounds(), draw.Over, nil)
		var out bytes.Buffer
		if err := jpeg.Encode(&out, small, nil); err != nil {
			return Image{}, false
		}
		if out.Len() <= smallBytes {
			return Image{MIME: "image/jpeg", Ref: in.Ref, Data: out.Bytes()}, true
		}
	}
}
