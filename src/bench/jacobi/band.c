/* The band is cut into pieces that can be swept in any order. Each has copies of the old rows below
 * and above it, its seams, which its neighbours leave for it a sweep earlier. */
#include "bench/jacobi/band.h"

#include <stdlib.h>
#include <string.h>

enum { BELOW, ABOVE, SIDES, SEAMS_A_PIECE = 2 * SIDES, PIECES_A_THREAD = 8 };

struct hr_jacobi_piece {
    long y, rows;
};

static double *seam_at(const hr_jacobi_band *band, size_t piece, size_t sweep, size_t side)
{
    return hr_field_row(&band->seams, (long)(piece * SEAMS_A_PIECE + sweep % 2 * SIDES + side));
}

static void row_copy(const hr_jacobi_band *band, double *to, long y)
{
    memcpy(to, hr_field_row(&band->field, y), (size_t)band->field.box.width * sizeof *to);
}

static void seams_leave(const hr_jacobi_band *band, size_t piece, size_t sweep)
{
    hr_jacobi_piece own = band->pieces.items[piece];
    if (piece > 0)
        row_copy(band, seam_at(band, piece - 1, sweep, ABOVE), own.y);
    if (piece + 1 < band->pieces.count)
        row_copy(band, seam_at(band, piece + 1, sweep, BELOW), own.y + own.rows - 1);
}

static double piece_sweep(const hr_jacobi_band *band, size_t piece)
{
    hr_jacobi_piece own = band->pieces.items[piece];
    double *below = seam_at(band, piece, band->sweeps, BELOW);
    if (piece == 0)
        row_copy(band, below, own.y - 1);
    const double *above = piece + 1 < band->pieces.count
                              ? seam_at(band, piece, band->sweeps, ABOVE)
                              : hr_field_row(&band->field, own.y + own.rows);
    double squares = band->loops->sweep(&band->field, own.y, own.rows, below, above);
    seams_leave(band, piece, band->sweeps + 1);
    return squares;
}

static double pieces_share(const hr_jacobi_band *band, size_t first, size_t end)
{
    double squares = 0;
#pragma omp parallel for schedule(static) reduction(+ : squares)
    for (size_t piece = first; piece < end; piece++)
        squares += piece_sweep(band, piece);
    return squares;
}

/* The two pieces that need ghosts. */
static double edges_sweep(const hr_jacobi_band *band)
{
    double squares = piece_sweep(band, 0);
    return band->pieces.count > 1 ? squares + piece_sweep(band, band->pieces.count - 1) : squares;
}

static double master_only(hr_jacobi_band *band)
{
    hr_halo_exchange(&band->halo);
    return pieces_share(band, 0, band->pieces.count);
}

static double single_overlap(hr_jacobi_band *band)
{
    hr_halo_start(&band->halo);
    double squares = pieces_share(band, 1, band->pieces.count - 1);
    hr_halo_finish(&band->halo);
    return squares + edges_sweep(band);
}

/* The first thread exchanges while the others sweep, and then takes what pieces are left. */
static double multiple_overlap(hr_jacobi_band *band)
{
    double squares = 0;
#pragma omp parallel reduction(+ : squares)
    {
#pragma omp master
        {
            hr_halo_start(&band->halo);
            hr_halo_finish(&band->halo);
            squares += edges_sweep(band);
        }
#pragma omp for schedule(dynamic) nowait
        for (size_t piece = 1; piece < band->pieces.count - 1; piece++)
            squares += piece_sweep(band, piece);
    }
    return squares;
}

double hr_jacobi_band_sweep(hr_jacobi_band *band)
{
    static double (*const kinds[HR_JACOBI_KINDS])(hr_jacobi_band *) = {master_only, single_overlap,
                                                                       multiple_overlap};
    double squares = kinds[band->kind](band);
    band->sweeps++;
    return squares;
}

static void piece_add(hr_jacobi_band *band, long y, long end)
{
    if (end > y)
        HR_PUSH(band->pieces, (hr_jacobi_piece){y, end - y});
}

void hr_jacobi_band_cut(hr_jacobi_band *band, int threads)
{
    hr_grid_box box = band->field.box;
    /* With overlap, the first and the last row wait for the exchange. */
    long edge = band->kind != HR_JACOBI_MASTER_ONLY, y = box.y + edge;
    long rows = box.height > 2 * edge ? box.height - 2 * edge : 0;
    long parts = band->kind == HR_JACOBI_MULTIPLE_OVERLAP ? PIECES_A_THREAD * threads : threads;
    piece_add(band, box.y, y);
    for (long part = 0; part < parts; part++)
        piece_add(band, y + hr_cut(rows, part, parts), y + hr_cut(rows, part + 1, parts));
    piece_add(band, y + rows, box.y + box.height);
    band->seams = hr_field_create(
        (hr_grid_box){.width = box.width, .height = (long)band->pieces.count * SEAMS_A_PIECE});
    for (size_t piece = 0; piece < band->pieces.count; piece++)
        seams_leave(band, piece, 0);
}

double hr_jacobi_seams_bytes(double width, int threads)
{
    return hr_field_bytes(width, (PIECES_A_THREAD * threads + 2) * SEAMS_A_PIECE);
}

void hr_jacobi_band_free(hr_jacobi_band *band)
{
    hr_halo_free(&band->halo);
    hr_field_free(&band->field);
    hr_field_free(&band->seams);
    free(band->pieces.items);
}
