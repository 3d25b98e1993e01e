/* The table of MPI calls. */
#include "profile/view/parallel.h"

#include <math.h>

/* Starting and ending MPI lie outside the span that is judged. */
static double judged_s(const hr_call_total *call)
{
    bool outside =
        strncmp(call->name, "MPI_Init", 8) == 0 || strcmp(call->name, "MPI_Finalize") == 0;
    return outside ? NAN : call->time_s;
}

void hr_mpi_calls_write(hr_sheet sheet, const hr_parallel *parallel)
{
    double all_s = 0;
    HR_EACH (call, parallel->calls)
        all_s += fmax(0, judged_s(call));
    HR_EACH (call, parallel->calls) {
        hr_sheet_row(&sheet);
        HR_CELL_TEXT(&sheet, call->name, "name", "Call", .code = true);
        HR_CELL(&sheet, judged_s(call) / all_s, NULL, "Share of MPI", hr_word_fine_percent,
                HR_MEASURED, .bar = true);
        HR_CELL(&sheet, call->time_s, "time_s", "Time", hr_word_fine_seconds, HR_MEASURED);
        HR_CELL(&sheet, call->waiting_s, "waiting_s", "Waiting", hr_word_fine_seconds, HR_MEASURED);
        HR_CELL(&sheet, call->calls, "calls", "Calls", hr_word_fine_count, HR_COUNTED);
        HR_CELL(&sheet, call->sent_bytes, "sent_bytes", "Sent", hr_word_fine_bytes, HR_COUNTED);
        HR_CELL(&sheet, call->received_bytes, "received_bytes");
    }
    hr_sheet_close(&sheet);
}
