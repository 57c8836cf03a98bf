// Has OCCT read and mesh a file, and does nothing with the triangles. importers.py times it. The
// arguments are the file, the deflection in millimetres, and for loose faces a tolerance to sew at.
#include <BRepBuilderAPI_Sewing.hxx>
#include <BRepMesh_IncrementalMesh.hxx>
#include <BRep_Builder.hxx>
#include <IGESCAFControl_Reader.hxx>
#include <STEPCAFControl_Reader.hxx>
#include <TDocStd_Document.hxx>
#include <XCAFDoc_DocumentTool.hxx>
#include <XCAFDoc_ShapeTool.hxx>

// Nothing is freed, as in the importer.
template <typename Reader> static TopoDS_Shape read_shapes(const char *path)
{
    Handle(TDocStd_Document) &document =
        *new Handle(TDocStd_Document)(new TDocStd_Document("BinXCAF"));
    (new Reader)->Perform(path, document);
    TDF_LabelSequence roots;
    XCAFDoc_DocumentTool::ShapeTool(document->Main())->GetFreeShapes(roots);
    TopoDS_Compound all;
    BRep_Builder().MakeCompound(all);
    for (const TDF_Label &root : roots)
        BRep_Builder().Add(all, XCAFDoc_ShapeTool::GetShape(root));
    return all;
}

int main(int argc, char **argv)
{
    TopoDS_Shape shape = strstr(argv[1], ".ig") ? read_shapes<IGESCAFControl_Reader>(argv[1])
                                                : read_shapes<STEPCAFControl_Reader>(argv[1]);
    if (argc > 3) {
        BRepBuilderAPI_Sewing &sewing = *new BRepBuilderAPI_Sewing(std::stod(argv[3]));
        sewing.Add(shape);
        sewing.Perform();
        shape = sewing.SewedShape();
    }
    new BRepMesh_IncrementalMesh(shape, std::stod(argv[2]), false, 0.4, true);
    std::_Exit(0);
}
