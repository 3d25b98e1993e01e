/* The sections of a run's page. Each is a row in the table of html_page.c, and writes nothing if
 * it has nothing to show. */
#ifndef HR_REPORT_HTML_PAGE_H
#define HR_REPORT_HTML_PAGE_H

#include "model/advice.h"
#include "model/call_tree.h"
#include "model/parallel.h"
#include "report/html.h"

typedef struct {
    hr_stream *out;
    const hr_profile *profile;
    const hr_advice *advice;
    const hr_parallel *parallel;
    hr_hotspots spots;
} hr_page;

void hr_page_heading(const hr_page *page);
void hr_page_advice(const hr_page *page);
void hr_page_roofline(const hr_page *page);
void hr_page_loops(const hr_page *page);
void hr_page_source(const hr_page *page);
void hr_page_calls(const hr_page *page);
void hr_page_efficiency(const hr_page *page);
void hr_page_timeline(const hr_page *page);
void hr_page_waits(const hr_page *page);
void hr_page_messages(const hr_page *page);
void hr_page_openmp(const hr_page *page);
void hr_page_io(const hr_page *page);
void hr_page_regions(const hr_page *page);

/* The command as a shell would take it, cut to a few lines. For free(). */
char *hr_page_command(const hr_run *run);

/* "pair.c:104", which links to that line if the page shows it. Nothing if it is unknown. */
void hr_page_line(const hr_page *page, hr_source source);

/* A site's function, cut to fit, and its line or else its address. */
void hr_page_site(const hr_page *page, hr_site site);

#endif
