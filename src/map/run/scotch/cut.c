/* The module that cuts graphs with Scotch. */
#include "map/ranks/map.h"

#include <stdlib.h>

#include <scotch.h>

_Static_assert(sizeof(SCOTCH_Num) == sizeof(int32_t), "Scotch must have 32-bit integers");

hr_graph_cutter hr_scotch_cut;

bool hr_scotch_cut(const hr_cut_request *request, int trial, int32_t *part)
{
    setenv("SCOTCH_PTHREAD_NUMBER", "1", 1); /* threads would make the answer vary */
    SCOTCH_randomSeed(trial + 1);
    SCOTCH_randomReset();
    SCOTCH_Graph graph;
    SCOTCH_Arch parts;
    SCOTCH_Strat strategy;
    SCOTCH_graphInit(&graph);
    SCOTCH_archInit(&parts);
    SCOTCH_stratInit(&strategy);
    SCOTCH_Num flags = SCOTCH_STRATQUALITY | SCOTCH_STRATBALANCE | SCOTCH_STRATRECURSIVE;
    bool ok =
        SCOTCH_graphBuild(&graph, 0, request->vertices, request->first, NULL, NULL, NULL,
                          request->first[request->vertices], request->peers,
                          request->weights) == 0 &&
        SCOTCH_archCmpltw(&parts, request->parts, request->sizes) == 0 &&
        SCOTCH_stratGraphMapBuild(&strategy, flags, request->parts, trial % 2 ? 0.02 : 0) == 0 &&
        SCOTCH_graphMap(&graph, &parts, &strategy, part) == 0;
    SCOTCH_stratExit(&strategy);
    SCOTCH_archExit(&parts);
    SCOTCH_graphExit(&graph);
    return ok;
}
