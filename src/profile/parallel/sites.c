/* From the identity of an MPI call to its name and its line. */
#include "profile/parallel/parts.h"

hr_call_site hr_call_site_of(const hr_recording *recording, hr_call_id id)
{
    hr_call_site site = {id ? hr_mpi_calls[hr_call_id_call(id)].name : NULL,
                         .module = HR_NO_MODULE};
    if (hr_call_id_site(id) < recording->sites.count) {
        site.module = recording->sites.items[hr_call_id_site(id)].module;
        site.address = recording->sites.items[hr_call_id_site(id)].address;
        site.function = hr_function_name_at(recording, site.module, site.address);
        site.source = hr_source_at(recording, site.module, site.address);
    }
    return site;
}

hr_stretch hr_stretch_of(const hr_recording *recording, hr_stretch_id id)
{
    return (hr_stretch){hr_call_site_of(recording, (hr_call_id)(id >> 32)),
                        hr_call_site_of(recording, (hr_call_id)id)};
}
