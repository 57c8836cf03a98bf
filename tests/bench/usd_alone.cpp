// Asks OpenUSD for what any viewer needs of a file, and does nothing with it. importers.py times
// it.
#include <pxr/usd/ar/asset.h>
#include <pxr/usd/ar/resolver.h>
#include <pxr/usd/usd/primRange.h>
#include <pxr/usd/usdGeom/mesh.h>
#include <pxr/usd/usdGeom/pointInstancer.h>
#include <pxr/usd/usdGeom/primvarsAPI.h>
#include <pxr/usd/usdGeom/xformCache.h>
#include <pxr/usd/usdShade/materialBindingAPI.h>
#include <pxr/usd/usdSkel/cache.h>
#include <pxr/usd/usdSkel/root.h>
#include <pxr/usd/usdSkel/skeletonQuery.h>
#include <pxr/usd/usdSkel/skinningQuery.h>

PXR_NAMESPACE_USING_DIRECTIVE

static UsdTimeCode start;

// What instances or shapes share is read once.
static bool is_new(const UsdPrim &prim)
{
    static std::unordered_set<UsdPrim, TfHash> seen;
    return prim && seen.insert(prim.IsInstanceProxy() ? prim.GetPrimInPrototype() : prim).second;
}

static void read_shader(const UsdShadeShader &shader)
{
    if (!is_new(shader.GetPrim()))
        return;
    for (const UsdShadeInput &input : shader.GetInputs())
        for (const UsdAttribute &source : input.GetValueProducingAttributes())
            if (VtValue value; UsdShadeOutput::IsOutput(source))
                read_shader(UsdShadeShader(source.GetPrim()));
            else if (source.Get(&value, start) && value.IsHolding<SdfAssetPath>())
                if (const auto image = ArGetResolver().OpenAsset(
                        ArResolvedPath(value.Get<SdfAssetPath>().GetResolvedPath())))
                    image->GetBuffer();
}

static void read_material(const UsdPrim &prim)
{
    static UsdShadeMaterialBindingAPI::BindingsCache bindings;
    static UsdShadeMaterialBindingAPI::CollectionQueryCache collections;
    const UsdShadeMaterial material = UsdShadeMaterialBindingAPI(prim).ComputeBoundMaterial(
        &bindings, &collections, UsdShadeTokens->preview);
    if (is_new(material.GetPrim()))
        read_shader(material.ComputeSurfaceSource());
}

static void read_mesh(const UsdGeomMesh &mesh)
{
    VtValue value;
    for (const UsdAttribute &array :
         {mesh.GetPointsAttr(), mesh.GetNormalsAttr(), mesh.GetFaceVertexCountsAttr(),
          mesh.GetFaceVertexIndicesAttr()})
        array.Get(&value, start);
    for (const UsdGeomPrimvar &primvar : UsdGeomPrimvarsAPI(mesh).GetPrimvarsWithAuthoredValues())
        if (const TfToken name = primvar.GetPrimvarName();
            name == "normals" || name == "displayColor" || TfStringStartsWith(name, "skel:") ||
            primvar.GetTypeName().GetType().IsA<VtVec2fArray>())
            primvar.ComputeFlattened(&value, start);
    for (const UsdGeomSubset &subset : UsdShadeMaterialBindingAPI(mesh).GetMaterialBindSubsets()) {
        subset.GetIndicesAttr().Get(&value, start);
        read_material(subset.GetPrim());
    }
}

int main(int, char **argv)
{
    const UsdStageRefPtr stage = UsdStage::Open(argv[1]);
    start = stage->GetStartTimeCode();
    UsdGeomXformCache transforms(start);
    UsdSkelCache skeletons;
    for (const UsdPrim &prim : stage->Traverse(UsdTraverseInstanceProxies())) {
        std::vector<double> frames;
        VtMatrix4dArray matrices;
        if (const UsdGeomXformable frame{prim}) {
            TfToken token;
            frame.GetVisibilityAttr().Get(&token, start);
            frame.GetPurposeAttr().Get(&token);
            GfMatrix4d matrix = transforms.GetLocalToWorldTransform(prim);
            frame.GetTimeSamples(&frames);
            bool resets;
            for (const double time : frames)
                frame.GetLocalTransformation(&matrix, &resets, time);
        }
        if (prim.IsA<UsdGeomGprim>())
            read_material(prim);
        if (const UsdGeomMesh mesh{prim}; mesh && is_new(prim))
            read_mesh(mesh);
        if (const UsdGeomPointInstancer instancer{prim})
            instancer.ComputeInstanceTransformsAtTime(&matrices, start, start);
        if (const UsdSkelRoot root{prim})
            skeletons.Populate(root, UsdTraverseInstanceProxies());
        if (const UsdSkelSkeleton skeleton{prim}) {
            const UsdSkelSkeletonQuery query = skeletons.GetSkelQuery(skeleton);
            if (query.GetAnimQuery())
                query.GetAnimQuery().GetJointTransformTimeSamples(&frames);
            for (const double time : frames)
                query.ComputeJointLocalTransforms(&matrices, time);
        }
    }
    std::_Exit(0);
}
