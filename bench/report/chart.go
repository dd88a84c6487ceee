package report

import (
	"bytes"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/redkit/redkit/bench/harness"
)

// palette starts with the subject's red. The rest are Okabe and Ito's, which suit colour-blind readers.
var palette = []color.RGBA{
	{0xd8, 0x2c, 0x20, 0xff}, {0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0x56, 0xb4, 0xe9, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0x55, 0x55, 0x55, 0xff}, {0xf0, 0xe4, 0x42, 0xff},
}

// Charts draws each metric of a suite into a folder, and returns the names of the files.
func Charts(r *harness.Result, folder string) (names []string, err error) {
	for _, metric := range r.Metrics {
		for rows := rowsFor(r, metric); len(rows) > 0; {
			name, n := r.Name+"-"+strings.ReplaceAll(metric.Name, " ", "-"), len(rows)
			if size := rows[0].Size; metric.Name == harness.Throughput.Name {
				// Each size has its own chart, or the fastest would flatten the others.
				name += "-" + harness.FormatCount(size)
				if other := slices.IndexFunc(rows, func(row harness.Row) bool { return row.Size != size }); other >= 0 {
					n = other
				}
			}
			name += ".png"
			if err := chart(r, metric, rows[:n], filepath.Join(folder, name)); err != nil {
				return nil, err
			}
			names, rows = append(names, name), rows[n:]
		}
	}
	return names, nil
}

// chart draws a group of bars for each case. An unsound figure's bar is hollow.
func chart(r *harness.Result, metric harness.Metric, rows []harness.Row, path string) error {
	const bar = 9 // points
	names, shared := labels(rows)
	p := plot.New()
	better := " (higher is better)"
	if metric.Scale == harness.Lower {
		better = " (lower is better)"
	}
	p.Title.Text, p.Title.Padding = r.Title, 10
	p.X.Label.Text = heading(metric, shared) + better
	p.Legend.Top, p.Legend.Padding, p.Legend.ThumbnailWidth = true, 2, 12
	for _, style := range []*text.Style{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &p.Legend.TextStyle} {
		style.Font = sans(10)
	}
	p.Title.TextStyle.Font = sans(13)
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = nil, color.Gray{Y: 0xe4}
	p.Add(grid)

	for i, library := range r.Libraries {
		offset := bar * (vg.Length(len(r.Libraries)-1)/2 - vg.Length(i))
		var figures plotter.XYLabels
		for j, row := range rows {
			total := row.Total(library)
			x, y := metric.Of(total), float64(len(rows)-1-j)
			bars, err := plotter.NewBarChart(plotter.Values{x}, bar-1.5)
			if err != nil {
				return err
			}
			bars.Horizontal, bars.XMin, bars.Offset = true, y, offset
			bars.Color = palette[i%len(palette)]
			bars.LineStyle = draw.LineStyle{Color: bars.Color, Width: 0.75}
			if j == 0 {
				swatch := *bars
				p.Legend.Add(library, &swatch)
			}
			label := figure(x)
			if total.Unsound() {
				bars.Color, label = color.White, label+" (unsound)"
			}
			p.Add(bars)
			figures.XYs, figures.Labels = append(figures.XYs, plotter.XY{X: x, Y: y}), append(figures.Labels, label)
		}
		captions, err := plotter.NewLabels(figures)
		if err != nil {
			return err
		}
		captions.Offset = vg.Point{X: 3, Y: offset + 1}
		for j := range captions.TextStyle {
			captions.TextStyle[j].Font, captions.TextStyle[j].YAlign = sans(7.5), draw.YCenter
		}
		p.Add(captions)
	}
	slices.Reverse(names)
	p.NominalY(names...)
	p.Y.Min, p.Y.Max = -0.5, float64(len(rows))-0.5
	p.X.Min, p.X.Max = 0, p.X.Max*1.3 // room for the legend

	const margin = 12
	canvas := vgimg.NewWith(vgimg.UseWH(640, 120+vg.Length(len(rows)*(len(r.Libraries)+1))*bar), vgimg.UseDPI(144))
	p.Draw(draw.Crop(draw.New(canvas), margin, -margin, margin, -margin))
	var picture bytes.Buffer
	if err := png.Encode(&picture, canvas.Image()); err != nil {
		return err
	}
	return os.WriteFile(path, picture.Bytes(), 0o666)
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}
