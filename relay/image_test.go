package relay

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"testing"
)

func TestManyBytesOfImagesAreScaledDownUnasked(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	padded := func(size int) []Image {
		return []Image{{Data: append(bytes.Clone(picture.Bytes()), make([]byte, size-picture.Len())...)}}
	}
	for excess, want := range []string{"image/png", "image/jpeg"} {
		messages := []Message{{Role: User, Images: padded(maxImageBytes / 2)}, {Role: User, Images: padded(maxImageBytes/2 + excess)}}
		for _, m := range (quirks{}).adapt(nil, messages, &payload{}) {
			if len(m.Images) != 1 || m.Images[0].MIME != want {
				t.Errorf("%d bytes past the limit: want one %s in each message", excess, want)
			}
		}
	}
}

func TestDecodingIsBoundedInBytes(t *testing.T) {
	encoded := func(picture image.Image, asJPEG bool) []byte {
		var out bytes.Buffer
		var err error
		if asJPEG {
			err = jpeg.Encode(&out, picture, nil)
		} else {
			err = png.Encode(&out, picture)
		}
		if err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	dot := image.Rect(0, 0, 1, 1)
	baseline := encoded(image.NewRGBA(dot), true)
	for name, c := range map[string]struct {
		data []byte
		want int
	}{
		"PNG":              {encoded(image.NewNRGBA(dot), false), 4},
		"16-bit PNG":       {encoded(image.NewNRGBA64(dot), false), 8},
		"JPEG":             {baseline, 4},
		"progressive JPEG": {bytes.Replace(baseline, []byte("\xff\xc0"), []byte("\xff\xc2"), 1), 16},
	} {
		size, format, err := image.DecodeConfig(bytes.NewReader(c.data))
		if got := bytesPerPixel(size.ColorModel, format, c.data); err != nil || got != c.want {
			t.Errorf("%s: %d bytes a pixel (%v), want %d", name, got, err, c.want)
		}
	}
}
